"""What the search for separators found on a page, in a form that needs no heavy import."""

from enum import Enum, auto


class Sheet(Enum):
    """What a page has to do with separating documents."""

    NONE = auto()
    SEPARATOR = auto()
    MARKED = auto()  # it has a separator's code, and content of its own
    WRITTEN_ON = auto()  # our sheet, with what may be writing; its back may be the next page
    UNDECODED = auto()  # it looks like a separator, but no code could be read
