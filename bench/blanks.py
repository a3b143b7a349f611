"""What does `pages.drop_blank` drop? Blank paper, and the same with one small mark on it.

The paper is made up, or is the last page of each PDF that is named. Real paper also gets real
characters, from those PDFs' other pages, and is judged again as if it had been fed differently.
"""

import argparse
import random
from pathlib import Path

import cv2
import numpy as np
import pymupdf
from PIL import Image

from scanfold.content.blank.page import is_blank
from scanfold.content.blank.paper import A4_PIXELS
from scanfold.content.ocr.raster import pixels
from tests.support import marks
from tests.support.making import opened, scan_of

A6 = (105, 148)
MARGIN = 3  # millimetres, between a mark and the edge
PENS = ("ballpoint", "fine pen", "felt pen", "pencil")
PRINT = {"一": 9, "二": 10, "1": 8, "7": 8, "0": 9, "ii": 9, "- 2 -": 8, "이": 9, "く": 10, "○": 12}
CHARACTERS = 6  # that are cut out of each real page
FEEDS = (0.7, -0.7, 90, 180)  # degrees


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


def real_characters(files, chance):
    for file in files:
        for page in list(pymupdf.open(file))[:-1]:
            grey = pixels(page, marks.DPI)
            _, labels, stats, _ = cv2.connectedComponentsWithStats((grey < 225).view(np.uint8))
            widths, heights = stats[:, 2] / marks.MM, stats[:, 3] / marks.MM
            fitting = np.flatnonzero((widths > 1) & (widths < 3) & (heights > 2) & (heights < 4))
            for label in chance.sample(list(fitting), min(CHARACTERS, len(fitting))):
                left, top, width, height, _ = stats[label]
                box = np.s_[top : top + height, left : left + width]
                light = np.where(labels[box] == label, grey[box], 255) / 255
                yield f"character {label} of {file.name}", np.dstack([light] * 3)


def fed_again(file):
    """Turn a scan at its own resolution, so that each of its pixels falls anew."""
    page = pymupdf.open(file)[-1]
    scan = page.get_image_info()[0]
    zoom = (scan["width"] * scan["height"] / page.rect.get_area()) ** 0.5
    image = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)).pil_image()
    paper = tuple(np.median(np.asarray(image)[::8, ::8], axis=(0, 1)).astype(int))
    for degrees in FEEDS:
        turned = image.rotate(degrees, expand=degrees == 90, fillcolor=paper)
        if scan["bpc"] == 1:
            turned = turned.convert("1", dither=Image.Dither.NONE)
        yield opened(scan_of(turned, dpi=round(72 * zoom)))[0]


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
    characters = list(real_characters(options.files, chance))
    dropped = made_up_lost = real_lost = 0
    for name, paper, is_bilevel in papers:
        if not is_blank(marks.page_of(paper)):
            print(f"{name}: kept with no mark")
            continue
        made_up = list(lost_on(paper, small_marks(is_bilevel, options.seed), chance))
        real = list(lost_on(paper, characters, chance))
        dropped += 1
        made_up_lost += len(made_up)
        real_lost += len(real)
        print(f"{name}: dropped with no mark", *made_up, *real, sep="; also with ", flush=True)
    tried = dropped * len(list(small_marks(False, options.seed)))
    print(f"{dropped} of {len(papers)} blanks dropped; {made_up_lost} of {tried} marks lost")
    if options.files:
        print(f"{real_lost} of {dropped * len(characters)} real characters lost")
        again = [is_blank(page) for file in options.files for page in fed_again(file)]
        print(f"Fed again, {sum(again)} of {len(again)} blanks dropped")


if __name__ == "__main__":
    main()
