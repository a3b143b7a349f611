"""Reading a page: find its lines, learn its direction and script, read each line, and put them in order."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median

from scanfold.read import detect, variants
from scanfold.read.lines import Gray, Reading, is_rtl
from scanfold.read.order import in_reading_order
from scanfold.read.orient import orient
from scanfold.read.page_reader import OTHER_SCRIPT, POOR, PageReader, Scored, one_a_script
from scanfold.read.readers import available

JUNK = 0.2  # a line of less merit stays out of the layer
UNREADABLE = 0.6  # past this share of poor lines, the few that pass are chance
LEVEL_SHARE = (
    0.24  # of the writing; a fax header or a Bates number on a sideways scan stays below it
)


def read_page(image: Gray, languages: Sequence[str] = ()) -> Reading:
    size = detect.size_up(image)
    strips = detect.find_lines(image, size)
    if not strips:
        return Reading()
    readers = available(languages)
    orientation = orient(image, strips, one_a_script(readers))
    page = PageReader(image, readers, orientation)
    scored = page.with_other_scripts(page.read_all(strips))
    scored = _with_overlooked(scored, page, image, size)
    if not orientation.turn and not orientation.vertical:
        scored = _with_sideways(scored, page)
    poor = [entry.strip for entry in scored if entry.merit < POOR and entry.strip.aspect > 1.5]
    unread = sum(strip.aspect for strip in poor) / sum(entry.strip.aspect for entry in scored)
    usual = median(entry.strip.height for entry in scored)
    lost = sum(
        strip.aspect for strip in poor if strip.aspect > 8 and 0.8 < strip.height / usual < 1.6
    )
    floor = OTHER_SCRIPT if unread > UNREADABLE else JUNK
    lines = variants.in_the_pages_forms([entry.line for entry in scored if entry.merit >= floor])
    if orientation.turn % 180 and not orientation.vertical and _is_upright_after_all(scored):
        orientation = replace(orientation, angle=0.0)
    rtl = 2 * sum(is_rtl(line.text) for line in lines) > len(lines)
    return Reading(
        tuple(in_reading_order(lines, orientation.angle, rtl)), orientation.turn, unread, lost
    )


def _is_upright_after_all(scored: list[Scored]) -> bool:
    """A chart or a table may have more writing sideways than level. Its title tells which way the page goes."""
    good = [
        entry.line.strip
        for entry in scored
        if entry.merit > OTHER_SCRIPT and entry.strip.aspect > 2
    ]
    level = [strip for strip in good if math.cos(strip.angle) > 0.9]
    share = sum(strip.length for strip in level) / max(1, sum(strip.length for strip in good))
    return share > LEVEL_SHARE or (
        share > LEVEL_SHARE / 3 and max(good, key=lambda strip: strip.height) in level
    )


def _with_overlooked(
    scored: list[Scored], page: PageReader, image: Gray, size: detect.Print
) -> list[Scored]:
    good, poor = (
        [s.strip for s in scored if s.merit >= POOR],
        [s.strip for s in scored if s.merit < POOR],
    )
    if len(poor) > 2 * len(good) + 3:
        return scored  # the trouble is not the size of the print
    strips = [
        strip for strip in detect.find_overlooked(image, size, good, poor) if strip.aspect > 2
    ]
    strips = [strip for strip in strips if not any(other.holds(strip.x, strip.y) for other in good)]
    found = [entry for entry in page.read_all(strips) if entry.merit >= POOR]
    stands = [
        s
        for s in scored
        if s.merit >= POOR or not any(s.strip.holds(new.strip.x, new.strip.y) for new in found)
    ]
    return stands + found


def _with_sideways(scored: list[Scored], page: PageReader) -> list[Scored]:
    """A table's column of digits is a stack too, but it reads as it stands, and not when turned."""
    for strip, scraps in detect.stacks([entry.strip for entry in scored]):
        own = [entry.merit for entry in scored if entry.strip in scraps]
        if min(own) < OTHER_SCRIPT and (whole := page.read(strip)).merit > max(
            OTHER_SCRIPT, fmean(own)
        ):
            scored = [*(entry for entry in scored if entry.strip not in scraps), whole]
    return scored
