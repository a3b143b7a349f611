"""The measures by which a mark is told from dirt and from show-through alike."""

from collections.abc import Sequence

import numpy as np

from scanfold.content.ocr import ppocr
from scanfold.content.ocr.blobs import BLACK, MM
from scanfold.content.ocr.lines import Gray, Strip, confidence, joined
from scanfold.content.ocr.surface import LARGE, Mark, Surface

STROKE = 3.8 * MM  # a longer mark that is solid is no dirt
LEAST_ALIKE = 4  # marks; fewer do not tell how deep creases or mirrored print are
DARKER = 1.25  # times their usual depth; a darker mark is not one of them
STANDS_OUT = 1.6  # times the depth of dirt or show-through; neither varies so much
PLAINLY_LEGIBLE = 0.9  # a confidence; much dirt and mirrored print reads as something, less surely


def may_be_dirt(mark: Mark, surface: Surface) -> bool:
    """Whether its size and the state of the paper allow that."""
    return mark.is_staple_hole or (surface.is_dirty and mark.size <= LARGE)


def deepest_like(marks: Sequence[Mark], or_else: float) -> float:
    """Return how deep one more of their kind may be, if there are enough to tell."""
    if len(marks) < LEAST_ALIKE:
        return or_else
    return min(DARKER * float(np.median([mark.blob.darkness for mark in marks])), BLACK)


def with_margin(box: Strip) -> Strip:
    """Add the paper that the reader expects around a character."""
    height = max(box.height, min(box.length, STROKE))
    return Strip(box.x, box.y, box.length + 1.5 * height, 1.7 * height, 0.0)


def legibility(crop: Gray) -> float:
    """Return how surely it reads as letters or digits, from 0 to 1."""
    words = ppocr.read(np.ascontiguousarray(crop))
    return confidence(words) if any(map(str.isalnum, joined(words))) else 0.0
