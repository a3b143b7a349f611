"""Which way up a page is, and in which script: found by trying the readers on a few lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from scanfold.content.ocr import cleaning, columns, crops, ppocr
from scanfold.content.ocr.lines import LETTER_ASPECT, SCRAP_ASPECT, Gray, Strip, is_wide, joined
from scanfold.content.ocr.readers import PPOCR, Reader, merit

SAMPLES = 3  # lines that each reader is tried on
CANDIDATES = 12  # they are spread over so many of the longest
CONVINCING = 0.72  # a merit that no wrong script or direction reaches
HOPELESS = 0.2  # a reader that does no better on the first line is not tried on the others
TURN_MARGIN = 0.15  # how much better a page must read turned than as it lies
TURN_SCORE = 0.5  # a page whose best trial scores less is never turned
LIKELY_FLIPPED = 0.5  # above this estimate, the page is first tried upside down
LONG_ENOUGH = 4  # the aspect from which a strip's own slant is more exact than the page's
EXACT_ASPECT = 15  # and from which it is exact enough to follow a row across a table
STRAY_SINE = 0.15  # a short strip within about 9 degrees of the page's slant takes that slant
CROSSWISE_SINE = math.sqrt(0.5)  # a strip more than 45 degrees off the page's lines lies across
CROSSWISE_LENGTH = 1.7  # usual line heights; a shorter strip across the lines is a tall letter
SHORT_LINES = 5  # so many short lines are a table, whichever way they run
PAIR_ASPECT = 1.3  # a longer strip may hold two square characters


@dataclass(frozen=True)
class Orientation:
    """How a page's lines run, and the reader to begin them with."""

    reader: Reader
    angle: float  # the way that the lines run on the raster, skew included
    vertical: bool = False  # written in columns

    @property
    def turn(self) -> int:
        """Degrees, clockwise, that set the page upright."""
        return (self.vertical - round(self.angle / (math.pi / 2))) % 4 * 90


class Trial(NamedTuple):
    """How well one reader read the sample lines, in one direction."""

    score: float
    reader: Reader
    flipped: bool
    text: str


def orient(image: Gray, strips: Sequence[Strip], readers: Sequence[Reader]) -> Orientation:
    """Try the readers on a few long lines, both ways up. The first reader is the fallback."""
    main = _main_lines(strips)
    if not main:
        return Orientation(readers[0], 0.0)
    angles, lengths = [strip.angle for strip in main], [strip.length for strip in main]
    angle = float(np.quantile(angles, 0.5, weights=lengths, method="inverted_cdf"))
    if max(strip.aspect for strip in main) < EXACT_ASPECT:
        angle = _sharpest(image, main, angle)
    longest = sorted(main, key=lambda strip: -strip.aspect)[:CANDIDATES]
    picks = longest[:: max(1, len(longest) // SAMPLES)][:SAMPLES]
    if longest[0].aspect < LONG_ENOUGH:  # it takes more short lines to tell as much
        picks = longest
    samples = [crops.middle(cleaning.cleaned(crops.cut(image, strip)).crop) for strip in picks]
    if not any(map(np.ptp, samples)):  # the longest lines are dot leaders
        return orient(image, [strip for strip in strips if strip not in longest], readers)
    samples = [sample for sample in samples if np.ptp(sample)]
    trials = _trials(samples, readers, is_sideways=main[0].is_steep)
    score, reader, flipped, text = max(trials, key=lambda trial: trial.score)
    if flipped:
        angle, samples = angle + math.pi, _flipped(samples)
    if reader == PPOCR and not any(map(is_wide, text)):
        reader = readers[0]  # Latin letters, however poor, go to Tesseract first
    found = Orientation(reader, angle, reader == PPOCR and columns.are_columns(samples))
    if found.turn and score < TURN_SCORE:
        return Orientation(readers[0], 0.0)  # nothing reads well, so nothing justifies a turn
    return found


def aligned(strip: Strip, angle: float, usual_height: float) -> Strip:
    """Point a strip the way that the page's lines run, unless it is long and lies across them."""
    sine = abs(math.sin(strip.angle - angle))
    if sine > CROSSWISE_SINE:
        if strip.aspect > LETTER_ASPECT and strip.length > CROSSWISE_LENGTH * usual_height:
            return strip
        return replace(strip, length=strip.height, height=strip.length, angle=angle)
    if (strip.aspect < LONG_ENOUGH and sine < STRAY_SINE) or strip.aspect < LETTER_ASPECT:
        return replace(strip, angle=angle)
    return strip if math.cos(strip.angle - angle) > 0 else strip.reversed()


def _main_lines(strips: Sequence[Strip]) -> list[Strip]:
    """Return the level lines or the steep ones, whichever hold more writing."""
    long = [strip for strip in strips if strip.aspect > SCRAP_ASPECT]
    if not long:
        long = [strip for strip in strips if strip.aspect > PAIR_ASPECT]
        if len(long) < SHORT_LINES:  # a lone steep one is a tall letter
            long = [strip for strip in long if not strip.is_steep]
    level = [strip for strip in long if not strip.is_steep]
    steep = [strip for strip in long if strip.is_steep]
    return max(level, steep, key=lambda group: sum(strip.length for strip in group))


MOST_STRIPS = 60  # that are looked at for the slant
GRAIN = 3  # pixels, at which their ink is sampled
SLANT_STEP, SLANT_STEPS = 0.2, 8  # degrees between the slants that are tried, and how many each way


def _sharpest(image: Gray, strips: Sequence[Strip], angle: float) -> float:
    """Return the slant near `angle` at which the ink of short lines falls most sharply in rows."""
    points = []
    for strip in strips[:: len(strips) // MOST_STRIPS + 1]:
        below, along = np.nonzero(crops.inked(crops.cut(image, strip))[:, ::GRAIN])
        origin, direction = complex(*strip.point(0, -strip.height / 2)), np.exp(1j * strip.angle)
        points.append(origin + (GRAIN * along + 1j * below) * direction)
    ink = np.concatenate(points)

    def sharpness(slant: float) -> float:
        heights = (ink * np.exp(-1j * slant)).imag
        return float(np.sum(np.bincount(((heights - heights.min()) / GRAIN).astype(int)) ** 2.0))

    steps = sorted(range(-SLANT_STEPS, SLANT_STEPS + 1), key=abs)
    slants = (angle + math.radians(step * SLANT_STEP) for step in steps)
    return max(slants, key=sharpness) if len(ink) else angle


def _flipped(samples: list[Gray]) -> list[Gray]:
    return [np.ascontiguousarray(sample[::-1, ::-1]) for sample in samples]


def _trials(samples: list[Gray], readers: Sequence[Reader], is_sideways: bool) -> list[Trial]:
    """Try the likelier direction first, and stop at the first reader that convinces.

    A level page stays as it lies unless it reads much better turned. A sideways one has no bias.
    """
    hint = fmean(map(ppocr.upside_down, samples)) > LIKELY_FLIPPED
    trials: list[Trial] = []
    for flipped in (hint, not hint):
        pieces = _flipped(samples) if flipped else samples
        for reader in readers:
            readings = [reader.glance(pieces[0])]
            if not trials or merit(readings[0], pieces[0]) > HOPELESS:
                readings += [reader.glance(piece) for piece in pieces[1:]]
            score = fmean(map(merit, readings, pieces))
            handicap = TURN_MARGIN if flipped and not is_sideways else 0.0
            trials.append(Trial(score - handicap, reader, flipped, " ".join(map(joined, readings))))
            if score >= CONVINCING:
                if not flipped and not is_sideways:
                    return trials
                break  # a turn must also beat the page as it lies
    return trials
