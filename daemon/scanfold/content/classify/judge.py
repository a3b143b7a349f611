"""Deciding a page's kind from its measurements. Nothing here opens or renders a page."""

from dataclasses import dataclass

from scanfold.content.classify.signals import Structure
from scanfold.content.pdf.render import INVISIBLE
from scanfold.report import Kind

LARGE_PICTURE = 0.4  # a page with no text and this much picture goes to OCR without more checks
PAGE_FILLING = 0.7  # a picture that covers this much may be the sheet itself
BORDERLESS = 0.95  # a picture that covers this much may be a scanned book cover of any colour
COVER_WORDS = 5  # a book cover has at least this many words, and a photograph has fewer
PASTED_PICTURE = 0.2  # a receipt pasted under a title covers this much; a logo covers less
PASTED_WORDS = 8  # a pasted picture with this many words is its page's main content
MISSED_SHARE = 0.4  # of an old layer's words; a layer that misses more covers only part of its page
SHEET_PIXELS = 400_000  # a scanned sheet has more; a slide's backdrop often has fewer
STAMP_CHARS = 400  # headers, watermarks and approval stamps have fewer; a page of text has more
TITLE_CHARS = STAMP_CHARS / 4  # a page with fewer has no more real text than a title
SMALL_PICTURE = 0.015  # of the page; a smaller picture cannot hold a paragraph
OUTLINE_SEGMENTS = 400  # shapes with fewer line segments cannot spell a sentence
MANY_PICTURES = 100  # more may be letters or lines of text, each a tiny picture
FEW_WORDS = 2  # a page with no real text goes to OCR if it shows this many words
STRAY_WORDS = 2  # beside real text, up to this many unread words are not mentioned
USABLE_LAYER = 0.5  # in an old layer that matches its picture less, most searches fail
LETTERS_A_WORD = 5


@dataclass(frozen=True)
class PixelFindings:
    """What rendering a page showed. None means that there was no need to measure the value."""

    garbled_fonts: tuple[str, ...] = ()
    layer_agreement: float | None = None  # of an old text layer with its picture, from 0 to 1
    unread_words: int | None = None  # in pictures and shapes
    paper: bool = False  # the pictures are mostly one light tone
    empty: bool = False  # that paper has nothing on it


def is_plain_scan(page: Structure) -> bool:
    """Whether the structure alone shows a scan, so that there is no need to look at pixels."""
    if page.hidden_chars:
        return False
    if not page.visible_chars:
        return page.picture_cover >= LARGE_PICTURE
    return may_be_stamped_scan(page) and page.bilevel


def may_be_template(page: Structure) -> bool:
    """Whether a large picture lies behind real text, and the page has no sign of a scanner."""
    has_layer = any(span["type"] == INVISIBLE for span in page.hidden)
    is_scanned = page.bilevel or page.our_layer or has_layer
    return bool(page.visible_chars) and page.picture_cover >= LARGE_PICTURE and not is_scanned


def may_be_stamped_scan(page: Structure) -> bool:
    """Whether a picture fills the page, with no more real text on it than a stamp or a header."""
    return (
        page.picture_cover >= PAGE_FILLING
        and page.body_chars < STAMP_CHARS
        and not page.clearscan
        and not page.template
    )


def has_pictures_or_shapes(page: Structure) -> bool:
    """Whether a page's pictures or shapes could hold enough words to matter."""
    if not page.visible_chars:
        return bool(page.pictures or page.shapes)
    return (
        page.picture_cover >= SMALL_PICTURE
        or page.shape_segments >= OUTLINE_SEGMENTS
        or len(page.pictures) > MANY_PICTURES
    )


def words_needed_for_ocr(page: Structure, agreement: float | None, hybrid_words: int) -> int:
    """Return how many unread words send this page to OCR."""
    if agreement is not None and agreement >= USABLE_LAYER:
        return max(COVER_WORDS, round(MISSED_SHARE * page.hidden_chars / LETTERS_A_WORD))
    if not page.visible_chars or may_be_stamped_scan(page):
        return FEW_WORDS
    return min(PASTED_WORDS, hybrid_words) if _may_be_pasted_scan(page) else hybrid_words


def _may_be_pasted_scan(page: Structure) -> bool:
    return _has_only_a_title(page) and page.picture_cover >= PASTED_PICTURE


def _has_only_a_title(page: Structure) -> bool:
    """Whether a page has little real text, and pictures with enough pixels for a scanned sheet."""
    return (
        page.body_chars < TITLE_CHARS and page.picture_pixels >= SHEET_PIXELS and not page.template
    )


def judge(page: Structure, seen: PixelFindings, hybrid_words: int) -> tuple[Kind, str]:
    """Return the page's kind, and a sentence for the report that says why."""
    if page.our_layer:
        return Kind.SEARCHABLE_SCAN, "It already has scanfold's text layer."
    if is_plain_scan(page):
        stamp = (
            f"only {page.visible_chars} characters of real text on it"
            if page.visible_chars
            else "no text"
        )
        return Kind.SCAN, f"Pictures cover {page.picture_cover:.0%} of the page, with {stamp}."
    if seen.garbled_fonts:
        count = len(seen.garbled_fonts)
        fonts = "fonts" if count > 1 else "font"
        return Kind.GARBLED, f"Text in {count} {fonts} does not extract as it reads."
    if seen.layer_agreement is not None:
        verdict = _by_old_layer(page, seen, hybrid_words)
        if verdict:
            return verdict
    if not page.visible_chars:
        return _without_text(page, seen)
    return _with_text(page, seen, hybrid_words)


def _by_old_layer(
    page: Structure, seen: PixelFindings, hybrid_words: int
) -> tuple[Kind, str] | None:
    """Judge a page that has hidden text. Return None if that text does not decide it."""
    agreement, words = seen.layer_agreement or 0, seen.unread_words or 0
    mostly_text = (
        page.visible_chars >= min(STAMP_CHARS, page.hidden_chars)
        and page.picture_cover < PAGE_FILLING
    )
    ocr_kind = Kind.HYBRID if mostly_text else Kind.SCAN
    misses_words = words >= words_needed_for_ocr(page, agreement, hybrid_words)
    if agreement < USABLE_LAYER:
        is_sheet = not page.visible_chars and page.picture_cover >= LARGE_PICTURE
        if misses_words or is_sheet:
            return ocr_kind, f"Its hidden text layer matches only {agreement:.0%} of a sample."
        return None
    if misses_words:
        return ocr_kind, f"Its hidden text layer misses about {words} words."
    if mostly_text:
        return (
            Kind.TEXT,
            "It has real text, and a picture with a hidden text layer that matches it.",
        )
    return Kind.SEARCHABLE_SCAN, f"Its hidden text layer matches {agreement:.0%} of a sample."


def _without_text(page: Structure, seen: PixelFindings) -> tuple[Kind, str]:
    words = seen.unread_words or 0
    if words >= FEW_WORDS and _is_drawn(page):
        return Kind.OUTLINED, f"It has no text, but about {words} words drawn as shapes."
    if words >= FEW_WORDS:
        return Kind.SCAN, f"It has no text, but a picture with about {words} words."
    if page.pictures or page.paths:
        return Kind.PICTURE, "It has no text, and no words show in its pictures or drawings."
    return Kind.BLANK, "Nothing is on it."


def _with_text(page: Structure, seen: PixelFindings, hybrid_words: int) -> tuple[Kind, str]:
    words, real = seen.unread_words or 0, f"{page.visible_chars} characters of real text"
    stamped = may_be_stamped_scan(page) and seen.paper
    only_a_title = _has_only_a_title(page)
    if stamped and seen.empty and only_a_title:
        return Kind.SCAN, f"A scanned sheet with little on it lies under {real}."
    outweighs = words * LETTERS_A_WORD > page.body_chars
    if words >= FEW_WORDS and stamped and (outweighs or words >= hybrid_words):
        return Kind.SCAN, f"A scanned sheet with about {words} words lies under {real}."
    if only_a_title and page.picture_cover >= BORDERLESS and words >= COVER_WORDS:
        return Kind.SCAN, f"A picture with about {words} words fills the page, under only {real}."
    if outweighs and words >= PASTED_WORDS and _may_be_pasted_scan(page):
        kind = Kind.SCAN if page.picture_cover >= LARGE_PICTURE else Kind.HYBRID
        return kind, f"A picture holds about {words} words, beside only {real}."
    if words >= hybrid_words:
        if _is_drawn(page):
            return Kind.OUTLINED, f"About {words} words are drawn as shapes, beside {real}."
        return Kind.HYBRID, f"A picture holds about {words} words, beside {real}."
    if page.clearscan:
        return Kind.SEARCHABLE_SCAN, "Acrobat's ClearScan has turned its letters into real text."
    if words > STRAY_WORDS:
        return Kind.TEXT, f"It has {real}; about {words} words in pictures stay unread."
    return Kind.TEXT, f"It has {real}."


def _is_drawn(page: Structure) -> bool:
    """Whether the unread words are drawn as shapes, and are not in pictures."""
    return (
        bool(page.shapes)
        and page.picture_cover < SMALL_PICTURE
        and len(page.pictures) < len(page.shapes)
    )
