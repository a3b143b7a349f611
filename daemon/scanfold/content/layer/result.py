"""What reading a page hands on to assembly. Plain data, which the supervisor may import."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from scanfold.report import Concern, DoubtfulNumber, Page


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
