"""What classification hands to reading."""

from dataclasses import dataclass

from scanfold.report import Page


@dataclass(frozen=True)
class Verdict:
    page: Page
    garbled_fonts: tuple[
        str, ...
    ] = ()  # their text is read again; all other real text is masked out
    replace_layer: bool = False
    unread_picture: bool = False
