"""What does `pages.drop_blank` drop? Blank paper, and the same with one small mark on it.

The paper is made up, or is the last page of each PDF that is named.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import pymupdf

from scanfold.read.blank import A4_PIXELS
from scanfold.stack.blanks import is_blank
from tests.support import marks

A6 = (105, 148)
MARGIN = 3  # millimetres, between a mark and the edge
PENS = ("ballpoint", "fine pen", "felt pen", "pencil")
PRINT = {"一": 9, "二": 10, "1": 8, "7": 8, "0": 9, "ii": 9, "- 2 -": 8, "이": 9, "く": 10, "○": 12}


def small_marks(is_bilevel, seed):
    for shape in marks.SHAPES:
        for pen in PENS:
            for size in (3, 5):
                yield (
                    f"{shape}, {size} mm, {pen}",
                    marks.written(shape, size, pen, is_bilevel, seed),
                )
    for shape in ("dash", "upright"):
        yield f"{shape}, 20 mm", marks.written(shape, 20, "ballpoint", is_bilevel, seed)
    for text, points in PRINT.items():
        yield f"{text} in {points} points", marks.printed(text, points, is_bilevel, seed)


def made_up_papers(seed):
    for kind in marks.PAPERS:
        yield kind, marks.paper(kind, A6, False, seed), False
        if "showing" not in kind:  # a threshold takes that away
            yield f"{kind}, black and white", marks.paper(kind, A6, True, seed), True


def real_papers(files):
    for file in files:
        page = pymupdf.open(file)[-1]
        zoom = min(marks.DPI / 72, A4_PIXELS / max(page.rect.width, page.rect.height))
        pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom))
        light = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, 3)
        is_bilevel = any(image["bpc"] == 1 for image in page.get_image_info())
        yield file.name, light.astype(np.float32) / 255, is_bilevel


def lost_on(paper, all_marks, chance):
    height, width = np.array(paper.shape[:2]) / marks.MM
    for name, mark in all_marks:
        reach = max(mark.shape) / marks.MM / 2 + MARGIN
        place = chance.uniform(reach, width - reach), chance.uniform(reach, height - reach)
        if is_blank(marks.page_of(marks.marked(paper, mark, *place))):
            yield name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    papers = list(real_papers(options.files) if options.files else made_up_papers(options.seed))
    dropped = tried = missed = 0
    for name, paper, is_bilevel in papers:
        if not is_blank(marks.page_of(paper)):
            print(f"{name}: kept with no mark")
            continue
        all_marks = list(small_marks(is_bilevel, options.seed))
        lost = list(lost_on(paper, all_marks, chance))
        dropped, tried, missed = dropped + 1, tried + len(all_marks), missed + len(lost)
        print(f"{name}: dropped with no mark", *lost, sep="; also with ", flush=True)
    print(f"{dropped} of {len(papers)} blanks dropped; {tried - missed} of {tried} marks kept")


if __name__ == "__main__":
    main()
