"""The default method: measure the structure, look at pixels only if in doubt, then judge."""

import re
from dataclasses import replace

import pymupdf

from scanfold.content.classify import judge
from scanfold.content.classify.judge import PixelFindings
from scanfold.content.classify.signals import Structure, level_boxes, measure, runs, text_of
from scanfold.content.classify.templates import has_template
from scanfold.content.pdf.render import unrotated
from scanfold.content.results import Verdict
from scanfold.report import Kind, Page, Signals

UNMAPPED = "[\ufffd\0-\x08\x0b\x0c\x0e-\x1f\ue000-\uf8ff]"
UNMAPPED_IN_WORD = re.compile(rf"[a-z]{UNMAPPED}[a-z]|(?<![^\s]){UNMAPPED}[a-z]{{2}}")
NOTED_PICTURE = 0.1  # of the page; a smaller unread picture with no words gets no note


def classify_page(page: pymupdf.Page, hybrid_words: int) -> Verdict:
    """Return a page's kind with the reason, and say which of its text OCR is to replace.

    A page that has real text goes to OCR if its pictures hold `hybrid_words` words or more.
    """
    with unrotated(page):
        structure = measure(page)
        if judge.may_be_template(structure) and has_template(page):
            structure = replace(structure, template=True, hidden=(), hidden_chars=0)
        is_clear = structure.our_layer or judge.is_plain_scan(structure)
        seen = PixelFindings() if is_clear else _examine_pixels(page, structure, hybrid_words)
    kind, reason = judge.judge(structure, seen, hybrid_words)
    entry = Page(
        number=page.number + 1,
        kind=kind,
        needs_ocr=kind.needs_ocr,
        reason=reason,
        signals=_signals(structure, seen),
    )
    worth_a_note = (
        structure.picture_cover >= NOTED_PICTURE or (seen.unread_words or 0) > judge.STRAY_WORDS
    )
    return Verdict(
        entry,
        seen.garbled_fonts,
        replace_layer=kind.needs_ocr and seen.layer_agreement is not None,
        unmapped_words=0 if kind.needs_ocr else _unmapped_words(page, structure),
        unread_picture=kind is Kind.TEXT and worth_a_note,
    )


def _unmapped_words(page: pymupdf.Page, structure: Structure) -> int:
    """Count the words in which a glyph, usually a ligature, does not extract as any letter."""
    if not UNMAPPED_IN_WORD.search(text_of(structure.visible)):
        return 0
    return len(UNMAPPED_IN_WORD.findall(page.get_text(flags=0)))  # /ActualText may mend them


def _examine_pixels(page: pymupdf.Page, structure: Structure, hybrid_words: int) -> PixelFindings:
    """Render what the structure leaves in doubt: suspect fonts, an old text layer, and pictures.

    The imports are late, because a page of plain text needs neither OpenCV nor a model.
    """
    seen, has_graphics = PixelFindings(), judge.has_pictures_or_shapes(structure)
    has_old_layer = has_graphics and structure.hidden_chars > 0
    if structure.suspect_fonts or has_old_layer:
        from scanfold.content.classify import sample

        seen = PixelFindings(
            sample.garbled_fonts(page, structure),
            sample.layer_agreement(page, structure.hidden) if has_old_layer else None,
        )
    if not has_graphics or seen.garbled_fonts:
        return seen
    from scanfold.content.classify import leftover

    has_usable_layer = (seen.layer_agreement or 0) >= judge.USABLE_LAYER
    masked = level_boxes(structure.visible)
    if has_usable_layer:
        masked += [run.box for run in runs(structure.hidden)]
    found = leftover.examine(
        page,
        structure.pictures + structure.shapes,
        masked,
        judge.words_needed_for_ocr(structure, seen.layer_agreement, hybrid_words),
        may_be_scan=judge.may_be_stamped_scan(structure) and not has_usable_layer,
    )
    return replace(seen, unread_words=found.words, paper=found.paper, empty=found.empty)


def _signals(structure: Structure, seen: PixelFindings) -> Signals:
    """Return the measurements that the report shows for a page."""
    signals: Signals = {
        "visible_chars": structure.visible_chars,
        "hidden_chars": structure.hidden_chars,
        "pictures": len(structure.pictures),
        "picture_cover": round(structure.picture_cover, 3),
        "letter_like_shapes": len(structure.shapes),
    }
    if structure.suspect_fonts:
        signals |= {
            "suspect_fonts": len(structure.suspect_fonts),
            "garbled_fonts": len(seen.garbled_fonts),
        }
    if seen.layer_agreement is not None:
        signals["layer_agreement"] = round(seen.layer_agreement, 2)
    if seen.unread_words is not None:
        signals["unread_words"] = seen.unread_words
    return signals
