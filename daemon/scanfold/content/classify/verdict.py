"""What classification hands to reading."""

from dataclasses import dataclass

from scanfold.report import Page


@dataclass(frozen=True)
class Verdict:
    """A page's entry in the report, and how to treat the text that it already has."""

    page: Page
    garbled_fonts: tuple[str, ...] = ()  # their text is read again; other real text is masked out
    replace_layer: bool = False  # its hidden text, if any, is to make way for ours
    unmapped_words: int = 0  # real words that have a glyph, mostly a ligature, with no letters
    unread_picture: bool = False  # it skips OCR, but has a picture that is worth a note
