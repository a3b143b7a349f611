"""What the workers find out about pages. It is plain data, so it loads no PDF library."""

from dataclasses import dataclass
from enum import Enum, auto

from pydantic import BaseModel, ConfigDict

from scanfold.report import Concern, DoubtfulNumber, Page


@dataclass(frozen=True)
class Verdict:
    """A page's entry in the report, and how to treat the text that it already has."""

    page: Page
    garbled_fonts: tuple[str, ...] = ()  # their text is read again; other real text is masked out
    replace_layer: bool = False  # its hidden text, if any, is replaced by our layer
    unmapped_words: int = 0  # real words with a glyph, usually a ligature, that does not extract
    unread_picture: bool = False  # it skips OCR, but has a picture that is worth a note


class SheetKind(Enum):
    """What a page has to do with separating documents."""

    NONE = auto()
    SEPARATOR = auto()
    MARKED = auto()  # it has a separator's code, and content of its own
    WRITTEN_ON = auto()  # our sheet, with what may be writing; its back may be the next page
    UNDECODED = auto()  # it looks like a separator, but no code could be read


class PageResult(BaseModel):
    """What the report says of a page that was read."""

    model_config = ConfigDict(frozen=True)

    page: Page
    concern: Concern | None = None
    numbers: tuple[DoubtfulNumber, ...] = ()
    note: str | None = None


@dataclass(frozen=True)
class Layer:
    """A page as it was read."""

    result: PageResult
    pdf: bytes  # one page that holds only invisible text
    text: str


@dataclass(frozen=True)
class Placement:
    """The order to lay a saved layer on its page."""

    number: int
    turn: int  # degrees, clockwise
    replace_layer: bool


@dataclass(frozen=True)
class Assembly:
    """What went wrong on single pages while the layers were laid on."""

    old_layer_kept: tuple[int, ...] = ()
    failed: tuple[int, ...] = ()  # these are as they were in the source
