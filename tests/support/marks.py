"""Small marks that people make, and the worn paper that they make them on.

Both are arrays of how much red, green and blue light each pixel reflects, at `DPI`.
"""

import cv2
import numpy as np
import pymupdf

from tests.support.making import picture_of, typeset
from tests.support.texts import ENGLISH, OTHER_ENGLISH

DPI = 150
MM = DPI / 25.4
FINE = 4  # times `DPI`, at which things are drawn
SLIP, A4 = (70, 70), (210, 297)  # millimetres; little paper is judged quickly

# A colour, a width in millimetres, and how much the paper's grain breaks the line.
PENS = {
    "ballpoint": ((0.15, 0.15, 0.5), 0.3, 0.15),
    "fine pen": ((0.1, 0.1, 0.1), 0.2, 0.05),
    "felt pen": ((0.1, 0.1, 0.1), 0.7, 0.0),
    "red pen": ((0.9, 0.25, 0.25), 0.35, 0.1),
    "pencil": ((0.5, 0.5, 0.5), 0.4, 0.35),
    "highlighter": ((1.0, 1.0, 0.4), 2.0, 0.0),
}
_TURN = np.linspace(0, 1, 60)
# Strokes, in a square whose side is 1.
SHAPES = {
    "tick": [[(0, 0.55), (0.3, 1), (0.6, 0.42), (1, 0)]],
    "cross": [[(0, 0), (0.45, 0.52), (1, 1)], [(0.95, 0), (0.5, 0.45), (0.05, 1)]],
    "dash": [[(0, 0.54), (0.5, 0.5), (1, 0.48)]],
    "slash": [[(0.2, 1), (0.52, 0.48), (0.8, 0)]],
    "upright": [[(0.52, 0), (0.5, 0.5), (0.46, 1)]],
    "ring": [
        np.column_stack([np.cos(6.6 * _TURN), 0.85 * np.sin(6.6 * _TURN)])
        * (0.5 - _TURN[:, None] / 20)
        + 0.5
    ],
    "initials": [
        np.column_stack([_TURN + 0.12 * np.cos(15 * _TURN), 0.5 + 0.35 * np.sin(15 * _TURN)])
    ],
}


def _grain(shape, chance, reach):
    """Noise of deviation 1, whose spots are about `reach` pixels wide."""
    noise = cv2.GaussianBlur(chance.standard_normal(shape, np.float32), (0, 0), reach)
    return noise / noise.std()


def _scanned(light, chance, is_bilevel):
    """Take a fine drawing through a scanner's optics, and its threshold if it has one."""
    light = cv2.GaussianBlur(light.astype(np.float32), (0, 0), 1)
    if is_bilevel:
        grey = light @ np.float32([0.3, 0.59, 0.11]) + 0.04 * _grain(light.shape[:2], chance, 1)
        light = np.dstack([grey > 0.68] * 3).astype(np.float32)
    return cv2.resize(light, None, fx=1 / FINE, fy=1 / FINE, interpolation=cv2.INTER_AREA)


def written(shape, millimetres, pen="ballpoint", is_bilevel=False, seed=0):
    chance, (colour, width, roughness) = np.random.default_rng(seed), PENS[pen]
    side, margin = millimetres * MM * FINE, 2 * MM * FINE
    ink = np.zeros((round(side + 2 * margin),) * 2, np.uint8)
    for stroke in SHAPES[shape]:
        points = (np.array(stroke) * side + margin).round().astype(np.int32)
        cv2.polylines(ink, [points], False, 1, round(width * MM * FINE) - 1)
    cover = (ink * (1 + roughness * _grain(ink.shape, chance, 1.5))).clip(0, 1.3)
    return _scanned((1 - cover[..., None] * (1 - np.array(colour))).clip(0), chance, is_bilevel)


def printed(text, points, is_bilevel=False, seed=0):
    pdf = typeset(f"<p>{text}</p>", (70 + points * len(text), 60 + 4 * points), points)
    grey = np.asarray(picture_of(pdf, DPI * FINE))
    left, top, width, height = cv2.boundingRect(255 - grey)
    light = np.pad(grey[top : top + height, left : left + width] / 255, 40, constant_values=1)
    return _scanned(np.dstack([0.1 + 0.9 * light] * 3), np.random.default_rng(seed), is_bilevel)


def paper(kind, size=SLIP, is_bilevel=False, seed=0):
    chance = np.random.default_rng(seed)
    shade = np.zeros([round(side * MM * FINE / 2) for side in size[::-1]], np.float32)
    for wear in PAPERS[kind]:
        shade = np.maximum(shade, wear(np.zeros_like(shade), chance))
    grey = 1 - shade.clip(0, 1) + 0.02 * _grain(shade.shape, chance, 0.6)
    grey = (grey > 0.68).astype(np.float32) if is_bilevel else 0.96 * grey
    return np.dstack([cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)] * 3)


def _specks(shade, chance):
    count = round(4 * shade.size / (20 * MM) ** 2)
    for x, y in chance.integers(0, shade.shape[::-1], (count, 2)).tolist():
        cv2.circle(shade, (x, y), int(chance.choice([1, 1, 2])), chance.uniform(0.3, 0.8), -1)
    return shade


def _creases(shade, chance):
    """Hairlines that wander, and come and go with the way that the light falls on them."""
    for _ in range(round(shade.size / (50 * MM) ** 2)):
        heading = chance.uniform(0, 2 * np.pi) + np.cumsum(chance.normal(0, 0.2, 8))
        steps = 4 * MM * np.column_stack([np.cos(heading), np.sin(heading)])
        points = chance.uniform(0, shade.shape[::-1]) + np.cumsum(steps, axis=0)
        cv2.polylines(shade, [points.astype(np.int32)], False, 1, 1)
    light = 0.05 + 0.2 * _grain(shade.shape, chance, 5) + 0.2 * _grain(shade.shape, chance, 1)
    return 2 * cv2.GaussianBlur(shade, (0, 0), 0.8) * light.clip(0, 0.5)


def _fold(shade, chance):
    height, width = shade.shape
    cv2.line(shade, (0, height // 3), (width, height // 3 + width // 100), 1, 3)
    return shade * (0.5 + 0.2 * _grain(shade.shape, chance, 6)).clip(0)


def _show_through(shade, chance):
    size = tuple(side * 72 / (2 * DPI) for side in shade.shape[::-1])
    text = (ENGLISH + OTHER_ENGLISH)[: round(size[0] * size[1] / 450)]
    back = 1 - np.asarray(picture_of(typeset(f"<p>{text}</p>", size, 10), 2 * DPI)) / 255
    return 0.17 * cv2.GaussianBlur(cv2.resize(back[:, ::-1], shade.shape[::-1]), (0, 0), 1)


def _faint_show_through(shade, chance):
    return 0.6 * _show_through(shade, chance)


PAPERS = {
    "clean": [],
    "folded": [_fold],
    "speckled": [_specks],
    "crumpled": [_specks, _creases],
    "showing through": [_show_through],
    "speckled and showing through": [_specks, _show_through],
    "speckled and faintly showing through": [_specks, _faint_show_through],
}


def marked(sheet, mark, x, y):
    """Put a mark's middle at so many millimetres from the left and the top."""
    height, width, _ = mark.shape
    top, left = round(y * MM - height / 2), round(x * MM - width / 2)
    sheet = sheet.copy()
    sheet[top : top + height, left : left + width] *= mark
    return sheet


def page_of(sheet):
    height, width, _ = sheet.shape
    samples = (255 * sheet.clip(0, 1)).round().astype(np.uint8).tobytes()
    page = pymupdf.open().new_page(width=width * 72 / DPI, height=height * 72 / DPI)
    page.insert_image(page.rect, pixmap=pymupdf.Pixmap(pymupdf.csRGB, width, height, samples, 0))
    return page
