"""Reading a page: find its lines, learn its direction and script, read them, and order them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median

import numpy as np

from scanfold.content.ocr import detect, tables, variants
from scanfold.content.ocr.lines import (
    LETTER_ASPECT,
    SCRAP_ASPECT,
    UNREAD_SHARE,
    Gray,
    Reading,
    Scored,
    Strip,
    is_rtl,
    is_wide,
)
from scanfold.content.ocr.order import in_reading_order
from scanfold.content.ocr.orient import Orientation, orient
from scanfold.content.ocr.page_reader import OTHER_SCRIPT, POOR, PageReader, one_a_script
from scanfold.content.ocr.readers import available
from scanfold.content.ocr.scripts import missing_script
from scanfold.content.ocr.show_through import without_show_through

JUNK = 0.2  # a line of less merit stays out of the layer
BLACK = 64  # a page with no lighter grey is a failed scan, and what was on the paper is unread
SLIVER = 0.08  # of each side; a sheet that lies askew shows the scanner's lid no further in
DUST = 0.01  # of a black page's pixels may be lighter
FEW_LETTERS = 4  # fewer on a black page are its slivers, misread
UNREADABLE = 0.6  # past this share of poor lines, a line needs high merit: middling is by chance


def read_page(image: Gray, languages: Sequence[str] = ()) -> Reading:
    """Read a raster that may lie any way up, in the given languages or else all installed ones."""
    size = detect.size_up(image)
    strips = detect.find_lines(image, size)
    front = without_show_through(image, strips)
    if front is not None:
        image, size = front, detect.size_up(front)
        strips = detect.find_lines(image, size)
    if not strips:
        return Reading(unread=float(size.has_writing or _is_black(image)))
    readers = available(languages)
    orientation = orient(image, strips, one_a_script(readers))
    page = PageReader(image, readers, orientation)
    scored = page.with_other_scripts(_with_overlooked(page.read_all(strips), page, image, size))
    if page.language == "kor" and detect.has_missed_much(size, [entry.strip for entry in scored]):
        again = page.read_all(
            detect.find_by_layout(image, strips, orientation.angle, page.language)
        )
        scored = _best_of(scored, page.with_other_scripts(again))
    if not orientation.turn and not orientation.vertical:
        scored = _with_sideways(scored, page)
    if not orientation.vertical:
        scored = _with_cells(scored, page, image, orientation.angle)
    unread, lost = _measure_unread(scored) if scored else (0.0, 0.0)
    floor = OTHER_SCRIPT if unread > UNREADABLE else JUNK
    kept = [entry.line for entry in scored if entry.merit >= floor and entry.line.words]
    lines = variants.in_the_pages_forms(kept)
    if sum(len(line.text) for line in lines) < FEW_LETTERS and _is_black(image):
        return Reading(unread=1.0)
    if not lines:
        unread = max(unread, float(size.has_writing))
    orientation = _as_it_reads(orientation, scored)
    rtl = 2 * sum(is_rtl(line.text) for line in lines) > len(lines)
    ordered = tuple(in_reading_order(lines, orientation.angle, rtl))
    missing = page.choice.missing_language
    if unread > UNREAD_SHARE and not missing:
        missing = missing_script([entry.crop for entry in scored if entry.merit < POOR])
    return Reading(ordered, orientation.turn, unread, lost, missing, page.choice.is_unknown)


def orientation_of(image: Gray, languages: Sequence[str] = ()) -> Orientation:
    """Find out how a raster lies, without reading all of it."""
    strips = detect.find_lines(image, detect.size_up(image))
    return orient(image, strips, one_a_script(available(languages)))


def _is_black(image: Gray) -> bool:
    """Whether a raster is black all over, but for dust and for slivers at its edges."""
    top, left = (int(SLIVER * side) for side in image.shape)
    inside = image[top : image.shape[0] - top, left : image.shape[1] - left]
    return bool(np.count_nonzero(inside >= BLACK) < DUST * inside.size)


def _best_of(scored: list[Scored], again: list[Scored]) -> list[Scored]:
    """Take each line of a second reading that holds more sure letters than those that it covers."""

    def worth(entries: Sequence[Scored]) -> float:
        return sum(
            entry.merit * len(entry.line.text.replace(" ", "").encode()) for entry in entries
        )

    for new in again:
        covered = [
            old
            for old in scored
            if old not in again
            and (
                new.strip.holds(old.strip.x, old.strip.y)
                or old.strip.holds(new.strip.x, new.strip.y)
            )
        ]
        if not covered and new.merit < POOR:
            scored = [*scored, replace(new, merit=0.0)]  # it counts as unread, and gives no words
        elif worth([new]) > worth(covered):
            scored = [*(old for old in scored if old not in covered), new]
    return scored


def _as_it_reads(orientation: Orientation, scored: list[Scored]) -> Orientation:
    """The samples may have come from a header or a chart's labels. All the lines know better."""
    if orientation.vertical:
        return orientation
    if orientation.turn % 180 and _is_upright_after_all(scored):
        return replace(orientation, angle=0.0)
    good = [entry.strip for entry in scored if entry.merit >= OTHER_SCRIPT]
    agreement = sum(strip.aspect * math.cos(strip.angle - orientation.angle) for strip in good)
    return replace(orientation, angle=orientation.angle + math.pi) if agreement < 0 else orientation


BODY_ASPECT = 8  # a longer strip is a line of text, and not a label or a signature
BODY_LOWEST, BODY_TALLEST = 0.8, 1.6  # of the usual height; between these it is the page's print


def _measure_unread(scored: list[Scored]) -> tuple[float, float]:
    """Return the values of `Reading.unread` and `Reading.lost_length`."""
    poor = [
        entry.strip for entry in scored if entry.merit < POOR and entry.strip.aspect > LETTER_ASPECT
    ]
    unread = sum(strip.aspect for strip in poor) / sum(entry.strip.aspect for entry in scored)
    usual_height = median(entry.strip.height for entry in scored)
    lost = sum(strip.aspect for strip in poor if _is_body_text(strip, usual_height))
    return unread, lost


def _is_body_text(strip: Strip, usual_height: float) -> bool:
    return strip.aspect > BODY_ASPECT and BODY_LOWEST < strip.height / usual_height < BODY_TALLEST


LEVEL_COSINE = 0.9  # a line within about 25 degrees of the raster's x axis is level
LEVEL_SHARE = 0.24  # of the writing; a fax header or a Bates number on a sideways scan is less
TITLE_SHARE = 0.08  # the same, if the page's tallest line is among the level ones


def _is_upright_after_all(scored: list[Scored]) -> bool:
    """Whether a page whose writing mostly runs sideways should stay as it lies.

    A chart or a table may have more writing sideways than level. Its title tells which way the
    page goes.
    """
    good = [
        entry.line.strip
        for entry in scored
        if entry.merit > OTHER_SCRIPT and entry.strip.aspect > SCRAP_ASPECT
    ]
    level = [strip for strip in good if math.cos(strip.angle) > LEVEL_COSINE]
    share = sum(strip.length for strip in level) / max(1, sum(strip.length for strip in good))
    return share > LEVEL_SHARE or (
        share > TITLE_SHARE and max(good, key=lambda strip: strip.height) in level
    )


def _with_overlooked(
    scored: list[Scored], page: PageReader, image: Gray, size: detect.Print
) -> list[Scored]:
    """Add the lines that a closer look finds, in place of the poor ones in which they lie."""
    good = [entry.strip for entry in scored if entry.merit >= POOR]
    poor = [entry.strip for entry in scored if entry.merit < POOR]
    if _is_mostly_poor(good, poor):
        return scored  # the trouble is not the size of the print
    strips = [
        strip
        for strip in detect.find_overlooked(image, size, good, poor)
        if strip.aspect > SCRAP_ASPECT and not any(other.holds(strip.x, strip.y) for other in good)
    ]
    found = [entry for entry in page.read_all(strips) if entry.merit >= POOR]
    kept = [
        entry
        for entry in scored
        if entry.merit >= POOR
        or not any(entry.strip.holds(new.strip.x, new.strip.y) for new in found)
    ]
    return kept + found


POOR_TO_GOOD, FEW_POOR = 2, 3  # a page is poor past so many poor lines for each good one, and a few


def _is_mostly_poor(good: list[Strip], poor: list[Strip]) -> bool:
    return len(poor) > POOR_TO_GOOD * len(good) + FEW_POOR


def _with_sideways(scored: list[Scored], page: PageReader) -> list[Scored]:
    """Replace a stack of scraps by one sideways line, where that reads better.

    A table's column of digits is a stack too, but it reads as it stands, and not when turned.
    """
    for strip, scraps in detect.stacks([entry.strip for entry in scored]):
        merits = [entry.merit for entry in scored if entry.strip in scraps]
        if min(merits) < OTHER_SCRIPT:
            whole = page.read(strip)
            if whole.merit > max(OTHER_SCRIPT, fmean(merits)):
                scored = [*(entry for entry in scored if entry.strip not in scraps), whole]
    return scored


def _with_cells(scored: list[Scored], page: PageReader, image: Gray, angle: float) -> list[Scored]:
    """Read a table's column of short cells, which the detector takes for one line, cell by cell.

    A label in square characters is written down the page in the same way, and stays one line.
    """
    level = [entry for entry in scored if not tables.is_across(entry.strip, angle)]
    rows = [entry.line.strip for entry in level if entry.strip.aspect > SCRAP_ASPECT]
    result = []
    for entry in scored:
        text, cells = entry.line.text, []
        is_label = entry.merit >= POOR and 2 * sum(map(is_wide, text)) > len(text)
        if tables.is_across(entry.strip, angle) and not is_label:
            cells = [page.read(cell) for cell in tables.cells_of(image, entry.strip, rows, angle)]
        reads_well = cells and fmean(cell.merit for cell in cells) >= POOR
        result += [cell for cell in cells if cell.line.words] if reads_well else [entry]
    return result
