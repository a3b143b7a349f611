"""What the plan needs to know of a page."""

from enum import Enum, auto


class Sheet(Enum):
    """What a page has to do with separating documents."""

    NONE = auto()
    SEPARATOR = auto()
    MARKED = auto()  # it has a separator's code, and content of its own
    WRITTEN_ON = auto()  # our sheet with a note on it, so that its other side may follow
    UNDECODED = auto()  # it looks like a separator, but no code could be read
