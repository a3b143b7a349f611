"""Which way up a page is, and which script it is in: found by trying the readers on a few lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from scanfold.read import columns, crops, ppocr
from scanfold.read.lines import Gray, Strip
from scanfold.read.readers import PPOCR, Reader, merit

SAMPLES = 3
SAMPLE_ASPECT = 9  # how much of a line is tried, in line heights
CONVINCING = 0.72  # a merit that no wrong script or direction reaches
TURN_MARGIN = 0.15  # how much better a page must read turned than as it lies
LONG_ENOUGH = 4  # the aspect from which a strip's own slant is more exact than the page's


@dataclass(frozen=True)
class Orientation:
    reader: Reader
    angle: float  # the way that the lines run on the raster, skew included
    vertical: bool = False  # written in columns

    @property
    def turn(self) -> int:
        """Degrees, clockwise, that set the page upright."""
        return (self.vertical - round(self.angle / (math.pi / 2))) % 4 * 90


def orient(image: Gray, strips: Sequence[Strip], readers: Sequence[Reader]) -> Orientation:
    main = _main_lines(strips)
    if not main:
        return Orientation(readers[0], 0.0)
    angle = float(np.quantile([s.angle for s in main], 0.5, weights=[s.length for s in main], method="inverted_cdf"))
    longest = sorted(main, key=lambda strip: -strip.aspect)[: 4 * SAMPLES]
    picks = longest[:: max(1, len(longest) // SAMPLES)][:SAMPLES]
    samples = [crops.cut(image, _middle(strip)) for strip in picks]
    score, reader, flipped = _best_trial(samples, readers)
    if flipped:
        angle, samples = angle + math.pi, _flipped(samples)
    found = Orientation(reader, angle, reader == PPOCR and columns.are_columns(samples))
    if found.turn and score < 0.5:
        return Orientation(readers[0], 0.0)  # nothing reads well, so nothing justifies a turn
    return found


def aligned(strip: Strip, angle: float, usual_height: float) -> Strip:
    """Point a strip the way that the page's lines run, unless it is a long one that lies across them."""
    if abs(math.sin(strip.angle - angle)) > math.sqrt(0.5):
        if strip.aspect > 1.5 and strip.length > 1.7 * usual_height:
            return strip
        return replace(strip, length=strip.height, height=strip.length, angle=angle)
    if (strip.aspect < LONG_ENOUGH and abs(math.sin(strip.angle - angle)) < 0.15) or strip.aspect < 1.5:
        return replace(strip, angle=angle)
    return strip if math.cos(strip.angle - angle) > 0 else strip.reversed()


def _main_lines(strips: Sequence[Strip]) -> list[Strip]:
    long = [strip for strip in strips if strip.aspect > 2]
    level, steep = [s for s in long if not s.is_steep], [s for s in long if s.is_steep]
    return max(level, steep, key=lambda group: sum(strip.length for strip in group))


def _middle(strip: Strip) -> Strip:
    spare = max(0, strip.length - SAMPLE_ASPECT * strip.height) / 2
    return strip.part(spare, strip.length - spare)


def _flipped(samples: list[Gray]) -> list[Gray]:
    return [np.ascontiguousarray(sample[::-1, ::-1]) for sample in samples]


def _best_trial(samples: list[Gray], readers: Sequence[Reader]) -> tuple[float, Reader, bool]:
    """Try the likelier direction first, and stop at the first reader that convinces."""
    hint = fmean(map(ppocr.upside_down, samples)) > 0.5
    trials = []
    for flipped in (hint, not hint):
        pieces = _flipped(samples) if flipped else samples
        for reader in readers:
            score = fmean(merit(reader.glance(piece), piece) for piece in pieces)
            trials.append((score - TURN_MARGIN * flipped, reader, flipped))
            if score >= CONVINCING:
                if not flipped:
                    return trials[-1]
                break  # a turn must also beat the page as it lies
    return max(trials, key=lambda trial: trial[0])
