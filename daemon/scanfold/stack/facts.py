"""What the plan needs to know of a page."""

from enum import Enum, auto


class Sheet(Enum):
    """What a page has to do with separating documents."""

    NONE = auto()
    SEPARATOR = auto()
    MARKED = auto()  # it has a separator's code, and content of its own
    UNDECODED = auto()  # it looks like a separator, but no code could be read
