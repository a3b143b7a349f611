"""The result of classifying a page, which tells the OCR step what to do."""

from dataclasses import dataclass

from scanfold.report import Page


@dataclass(frozen=True)
class Verdict:
    """A page's entry in the report, and how to treat the text that it already has."""

    page: Page
    garbled_fonts: tuple[str, ...] = ()  # their text is read again; other real text is masked out
    replace_layer: bool = False  # its hidden text, if any, is replaced by our layer
    unmapped_words: int = 0  # real words with a glyph, usually a ligature, that does not extract
    unread_picture: bool = False  # it skips OCR, but has a picture that is worth a note
