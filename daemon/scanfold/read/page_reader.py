"""Choosing the readers for a page's lines, from what the lines read so far have taught."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from scanfold.languages import HAN, LATIN
from scanfold.read import accents, columns, crops, mixed_scripts
from scanfold.read.lines import Gray, Line, Strip, Word, confidence, is_rtl, is_wide, joined
from scanfold.read.orient import Orientation, aligned
from scanfold.read.readers import PPOCR, Reader, merit

POOR = 0.6  # a line of less merit may be in another script
OTHER_SCRIPT = 0.75  # the merit that another script needs to claim it
VAIN_TRIES = 4  # so many unread stretches that no other script claims, and the page is just poor
ACCENTED_WORDS = (
    0.03  # a larger share means a language with accents, rather than a name that has one
)
# Print that Tesseract finds odd, such as a till's, it misreads also where it is sure. PP-OCR alone does better, given
# lines of SHARP pixels, once it has corrected this share of the words.
DISPUTED_WORDS, SHARP = 0.12, 28


class Scored(NamedTuple):
    strip: Strip  # as detected; the line's own is fitted to the ink
    line: Line
    merit: float
    crop: Gray


def one_a_script(readers: Sequence[Reader]) -> list[Reader]:
    first: dict[str, Reader] = {}
    for reader in readers:
        first.setdefault(reader.script, reader)
    return list(first.values())


class PageReader:
    """Reads line after line, and keeps what they teach about the page's languages."""

    def __init__(self, image: Gray, readers: Sequence[Reader], orientation: Orientation) -> None:
        self._image = image
        self._readers = readers
        self._reader = orientation.reader
        self._angle = orientation.angle
        self._vertical = orientation.vertical
        self._settled = orientation.vertical

    def read_all(self, strips: Sequence[Strip]) -> list[Scored]:
        if not strips:
            return []
        usual_height = median(strip.height for strip in strips)
        strips = [aligned(strip, self._angle, usual_height) for strip in strips]
        strips.sort(key=lambda strip: -strip.length)  # long lines teach the most about the page
        scored: list[Scored] = []
        for strip in strips:
            scored.append(self.read(strip))
            if not self._settled and (
                better := self._better_reader(strips, [entry.line for entry in scored])
            ):
                self._settled = True
                earlier, self._reader = self._reader, better
                if better.language != earlier.language:
                    scored = [self.read(entry.strip) for entry in scored]
        return scored

    def _better_reader(self, strips: Sequence[Strip], lines: list[Line]) -> Reader | None:
        """Choose among the readers of the page's script, once there is something to choose by."""
        if not self._reader.language:
            square = all(
                is_wide(letter) for line in lines[-2:] for letter in line.text if letter.isalnum()
            )
            return (
                replace(PPOCR, squeezes=True)
                if len(lines) >= 2 and square and lines[-1].script == HAN
                else None
            )
        kin = [reader for reader in self._readers if reader.script == self._reader.script]
        if self._reader.script != LATIN:
            samples = [crops.cut(self._image, strip) for strip in strips[:3] if len(kin) > 1]
            return max(
                kin, key=lambda reader: sum(confidence(reader.glance(crop)) for crop in samples)
            )
        words = [word for line in lines for word in line.words]
        if 2 * sum(line.script == HAN for line in lines) > len(lines) + 2:
            return PPOCR  # the samples were a form's numbers and addresses
        if len(lines) in (4, 8) and median(strip.height for strip in strips) >= SHARP:
            disputed = sum(word.rival is not None and word.text.isascii() for word in words)
            if disputed > max(2, DISPUTED_WORDS * len(words)):
                return PPOCR
        if not accents.accented(lines[-1].text):
            return None
        sure = sum(bool(accents.accented(word.text)) and word.confidence > 0.8 for word in words)
        return (
            self._knows_the_accents(kin, strips, lines)
            if sure >= max(2, ACCENTED_WORDS * len(words))
            else None
        )

    def _knows_the_accents(
        self, kin: list[Reader], strips: Sequence[Strip], lines: list[Line]
    ) -> Reader:
        samples = [
            crops.cut(self._image, strip)
            for strip, line in zip(strips, lines, strict=False)
            if accents.accented(line.text)
        ]
        wanted = Counter(accents.accented("".join(joined(PPOCR.glance(crop)) for crop in samples)))
        for reader in kin[1:] + kin[:1]:
            got = Counter(
                accents.accented("".join(joined(reader.glance(crop)) for crop in samples))
            )
            if (wanted & got).total() >= 0.75 * wanted.total() and (
                reader.language != "eng" or not wanted
            ):
                return reader
        return PPOCR

    def read(self, strip: Strip) -> Scored:
        if abs(math.sin(strip.angle - self._angle)) < math.sqrt(0.5):
            return self._read_with(self._reader, strip)
        both_ways = self._read_with(PPOCR, strip), self._read_with(PPOCR, strip.reversed())
        return max(both_ways, key=lambda scored: scored.merit)

    def _read_with(self, reader: Reader, strip: Strip) -> Scored:
        crop = crops.cut(self._image, strip)
        return self._scored(strip, crop, reader.read(crop), reader)

    def _scored(self, strip: Strip, crop: Gray, words: list[Word], reader: Reader) -> Scored:
        line = Line(strip, tuple(words), _script(words, reader))
        if self._vertical and abs(math.sin(strip.angle - self._angle)) < 0.5:
            line = replace(line, words=tuple(columns.with_small_marks(words, crop)))
        known = line.script != LATIN or not _lacks_letters(line, crop)
        return Scored(
            strip, crops.fitted(line, crop), merit(line.words, crop) * (1 if known else 0.5), crop
        )

    def with_other_scripts(self, scored: list[Scored]) -> list[Scored]:
        """Try the other scripts where the longest stretches went unread. One that reads any gets all that is unsure."""
        untried = [
            r
            for r in one_a_script(self._readers)
            if r.script not in (LATIN, HAN, self._reader.script)
        ]
        vain_tries = 0
        for piece in _unread_pieces(scored) if untried else ():
            guest = next(
                (reader for reader in untried if mixed_scripts.is_convincing(reader.glance(piece))),
                None,
            )
            if guest:
                untried.remove(guest)
                scored = [self._with_guest(entry, guest) for entry in scored]
            elif (vain_tries := vain_tries + 1) >= VAIN_TRIES:
                break
        return scored

    def _with_guest(self, entry: Scored, guest: Reader) -> Scored:
        strip, line, own, crop = entry
        if own < POOR:
            whole = self._scored(strip, crop, guest.read(crop), guest)
            if whole.merit >= OTHER_SCRIPT and mixed_scripts.evidence(whole.line.words) >= 2:
                return whole
        words = mixed_scripts.mended(line.words, crop, guest.read)
        if is_rtl(line.text) or words == list(line.words):
            return entry
        return self._scored(
            strip,
            crop,
            words,
            guest if 2 * mixed_scripts.evidence(words) > len(line.text) else self._reader,
        )


def _lacks_letters(line: Line, crop: Gray) -> bool:
    """PP-OCR knows half of the Greek and Vietnamese alphabets, and leaves the other half out without a doubt."""
    if line.text.isascii():
        return False
    if len(mixed_scripts.TELLING.findall(line.text)) > max(4, len(line.text) / 4):
        return True
    marks = accents.find_marks(crop)
    return sum(accents.may_be_lost(word, marks) for word in line.words) > max(
        2, len(line.words) / 4
    )


def _unread_pieces(scored: list[Scored]) -> list[Gray]:
    pieces = []
    for entry in scored:
        for stretch in mixed_scripts.stretches(entry.line.words, entry.crop):
            piece = entry.crop[:, stretch.start : stretch.end]
            words = mixed_scripts.within(entry.line.words, stretch)
            enough = mixed_scripts.TRUSTED if any(map(is_wide, joined(words))) else POOR
            if piece.shape[1] > 1.2 * len(piece) and merit(words, piece) < enough:
                pieces.append(piece)
    pieces.sort(key=lambda piece: -piece.shape[1] / len(piece))
    return [crops.padded(crops.middle(piece)) for piece in pieces[: 2 * VAIN_TRIES]]


def _script(words: Sequence[Word], reader: Reader) -> str:
    if reader.script not in (LATIN, HAN):
        return reader.script
    return HAN if any(is_wide(letter) and letter.isalpha() for letter in joined(words)) else LATIN
