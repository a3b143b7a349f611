"""The default method: measure the structure, look at pixels only if in doubt, then judge."""

import re
from dataclasses import replace

import pymupdf

from scanfold.content.classify import judge
from scanfold.content.classify.judge import Sight
from scanfold.content.classify.signals import Structure, level_boxes, measure, runs, text_of
from scanfold.content.classify.templates import has_template
from scanfold.content.classify.verdict import Verdict
from scanfold.content.pdf.render import unrotated
from scanfold.report import Kind, Page, Signals

UNMAPPED = "[\ufffd\0-\x08\x0b\x0c\x0e-\x1f\ue000-\uf8ff]"
UNMAPPED_IN_WORD = re.compile(rf"[a-z]{UNMAPPED}[a-z]|(?<![^\s]){UNMAPPED}[a-z]{{2}}")
NOTED_PICTURE = 0.1  # an unread picture that covers less, and shows no words, is not worth a note


def classify_page(page: pymupdf.Page, hybrid_words: int) -> Verdict:
    """Say what kind of page this is and why, and what reading it should mask or replace.

    `hybrid_words` is how many words in pictures send a page with real text to OCR.
    """
    with unrotated(page):
        structure = measure(page)
        if judge.may_be_template(structure) and has_template(page):
            structure = replace(structure, template=True, hidden=(), hidden_chars=0)
        plain = structure.our_layer or judge.is_plain_scan(structure)
        seen = Sight() if plain else _look(page, structure, hybrid_words)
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
    """Count the words with a glyph that has no letters, which is mostly a ligature."""
    if not UNMAPPED_IN_WORD.search(text_of(structure.visible)):
        return 0
    return len(UNMAPPED_IN_WORD.findall(page.get_text(flags=0)))  # /ActualText may mend them


def _look(page: pymupdf.Page, structure: Structure, hybrid_words: int) -> Sight:
    """The modules that look are imported late: a plain page needs neither OpenCV nor a model."""
    seen, art = Sight(), judge.has_art(structure)
    has_old_layer = art and structure.hidden_chars > 0
    if structure.suspect_fonts or has_old_layer:
        from scanfold.content.classify import sample

        seen = Sight(
            sample.garbled_fonts(page, structure),
            sample.layer_agreement(page, structure.hidden) if has_old_layer else None,
        )
    if not art or seen.garbled_fonts:
        return seen
    from scanfold.content.classify import leftover

    usable = (seen.layer_agreement or 0) >= judge.USABLE_LAYER
    masked = level_boxes(structure.visible)
    if usable:
        masked += [run.box for run in runs(structure.hidden)]
    found = leftover.look(
        page,
        structure.pictures + structure.shapes,
        masked,
        judge.words_that_matter(structure, seen.layer_agreement, hybrid_words),
        scanlike=judge.may_be_stamped_scan(structure) and not usable,
    )
    return replace(seen, unread_words=found.words, paper=found.paper, empty=found.empty)


def _signals(structure: Structure, seen: Sight) -> Signals:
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
