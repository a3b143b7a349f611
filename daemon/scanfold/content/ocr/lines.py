"""What reading yields: words, on lines that lie somewhere on a raster."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt

from scanfold.types import Box

UNREAD_SHARE = 0.25  # of a page's line length; clean print stays under a tenth

Gray = npt.NDArray[np.uint8]

LETTER_ASPECT = 1.5  # a shorter strip may be one character or a blot, and shows no direction
SCRAP_ASPECT = 2  # a shorter strip is a scrap of a character or two, and a longer one is a line


@dataclass(frozen=True)
class Strip:
    """A rectangle around one line, in pixels from the top left of the raster."""

    x: float  # of the centre
    y: float
    length: float
    height: float
    angle: float  # radians, clockwise, from the raster's x axis to the way that the line runs

    @property
    def aspect(self) -> float:
        """The length in line heights, which is roughly how much text fits."""
        return self.length / self.height

    @property
    def is_steep(self) -> bool:
        """Whether it runs more down or up the raster than across."""
        return abs(math.sin(self.angle)) > abs(math.cos(self.angle))

    def point(self, along: float, below: float = 0) -> tuple[float, float]:
        """Locate a point by its distance from the strip's start and from its middle line."""
        cos, sin, offset = math.cos(self.angle), math.sin(self.angle), along - self.length / 2
        return self.x + offset * cos - below * sin, self.y + offset * sin + below * cos

    def part(self, start: float, end: float) -> "Strip":
        """Return the piece between two distances from the start."""
        x, y = self.point((start + end) / 2)
        return replace(self, x=x, y=y, length=end - start)

    def reversed(self) -> "Strip":
        """Return the same rectangle, to be read from its other end."""
        return replace(self, angle=self.angle + math.pi)

    def locate(self, x: float, y: float) -> tuple[float, float]:
        """The inverse of `point`."""
        cos, sin, right, down = math.cos(self.angle), math.sin(self.angle), x - self.x, y - self.y
        return right * cos + down * sin + self.length / 2, down * cos - right * sin

    def holds(self, x: float, y: float) -> bool:
        """Whether a point of the raster lies inside."""
        along, below = self.locate(x, y)
        return 0 <= along <= self.length and abs(below) <= self.height / 2

    def corners(self) -> list[tuple[float, float]]:
        """Return the corners clockwise, from the top left as the line reads."""
        half = self.height / 2
        return [
            self.point(*at)
            for at in ((0, -half), (self.length, -half), (self.length, half), (0, half))
        ]

    def box(self) -> Box:
        """Return the smallest upright box around it."""
        xs, ys = zip(*self.corners(), strict=True)
        return min(xs), min(ys), max(xs), max(ys)


@dataclass(frozen=True)
class Word:
    """A word, or a piece of a script that is written without spaces."""

    text: str
    start: float  # pixels along the strip
    end: float
    confidence: float  # 0 to 1
    spaced: bool = True  # a space parts it from the word before
    rival: str | None = None  # what the other reader saw here, if that differs
    runner_up: str | None = None  # for a Han character, PP-OCR's second choice if it had one

    def moved(self, distance: float) -> "Word":
        """Return the word, shifted along its strip by so many pixels."""
        return replace(self, start=self.start + distance, end=self.end + distance)


@dataclass(frozen=True)
class Line:
    """The words of one line, and where it lies."""

    strip: Strip
    words: tuple[Word, ...]  # in reading order
    script: str

    @property
    def text(self) -> str:
        """The words as one string."""
        return joined(self.words)


@dataclass(frozen=True, eq=False)
class Scored:
    """A line as read, with its merit and the pixels that it was read from."""

    strip: Strip  # as detected; the line's own is fitted to the ink
    line: Line
    merit: float
    crop: Gray


@dataclass(frozen=True)
class Reading:
    """One page, as read."""

    lines: tuple[Line, ...] = ()  # in reading order
    turn: int = 0  # degrees, clockwise, that set the raster upright
    unread: float = 0.0  # the share of the lines' length that no reader made sense of
    lost_length: float = 0.0  # the same for long lines of the page's own size, in line heights
    missing_language: str | None = None  # Tesseract's code for the page's, if that has no data
    is_in_unknown_language: bool = False  # no installed dictionary of its script has its words
    is_blank: bool = False  # nothing is written on this side of the paper

    @property
    def words(self) -> list[Word]:
        """The words of all lines, in reading order."""
        return [word for line in self.lines for word in line.words]


def joined(words: Iterable[Word]) -> str:
    """Return the words' text, with a space only where the page has one."""
    return "".join(f" {word.text}" if word.spaced else word.text for word in words).strip()


def confidence(words: Iterable[Word]) -> float:
    """Average over characters, so that a stray mark does not weigh as much as a long word."""
    weighted = [word.confidence for word in words for _ in word.text]
    return sum(weighted) / len(weighted) if weighted else 0.0


SAME_PLACE = 0.4  # of the shorter word; two that overlap by more are readings of the same ink


def overlap(first: Word, other: Word) -> bool:
    """Whether two words are readings of the same ink."""
    shared = min(first.end, other.end) - max(first.start, other.start)
    return shared > SAME_PLACE * min(first.end - first.start, other.end - other.start)


def is_wide(character: str) -> bool:
    """Whether a character fills a square cell, as in Chinese, Japanese and Korean."""
    return unicodedata.east_asian_width(character) in "WF"


def is_rtl(text: str) -> bool:
    """Whether any character is of a right-to-left script."""
    directions = map(unicodedata.bidirectional, text)
    return not text.isascii() and any(direction in ("R", "AL") for direction in directions)


def mirrored(text: str) -> str:
    """Turn a right-to-left word from the order in which it is read to that seen, or back."""
    return backward(text) if is_rtl(text) else text


def backward(text: str) -> str:
    """Reverse a text, but for the numbers and Latin words in it."""
    return "".join(re.findall(r"[\dA-Za-z]+(?:[.,:/-][\dA-Za-z]+)*%?|.", text)[::-1])
