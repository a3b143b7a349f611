"""Choosing the readers for a page's lines, by what the lines read so far show."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from scanfold.languages import HAN, LATIN
from scanfold.read import accents, columns, crops, mixed_scripts
from scanfold.read.lines import Gray, Line, Strip, Word, confidence, is_rtl, is_wide, joined
from scanfold.read.orient import CROSSWISE_SINE, Orientation, aligned
from scanfold.read.readers import PPOCR, Reader, merit

POOR = 0.6  # a line of less merit may be in another script
OTHER_SCRIPT = 0.75  # the merit that another script needs to claim it
LACKING_LETTERS = 0.5  # the share of its merit that a line keeps if letters were left out
IN_COLUMN_SINE = 0.5  # on a vertical page, a strip within 30 degrees of the columns is one
VAIN_TRIES = 4  # after so many unread stretches that no other script claims, the page is just poor
PIECE_ASPECT = 1.2  # a shorter stretch is too little to tell a script by

SQUARE_LINES = 2  # so many lines of only square characters in a row mean Chinese or Japanese prose
LANGUAGE_SAMPLES = 3  # lines on which the languages of a script other than Latin are compared

SURE_ACCENT = 0.8  # the confidence above which a word with an accent counts
ACCENTED_WORDS = 0.03  # a larger share means a language with accents, and not a name that has one
LEAST_ACCENTED = 2  # words; one alone may be a name, however few were read
KNOWN_ACCENTS = 0.75  # of those that PP-OCR sees; a language that reads fewer is not the page's

# Tesseract misreads print that it finds odd, such as a till's, also where it is sure. PP-OCR then
# does better alone.
DISPUTED_WORDS = 0.12  # the print is odd if PP-OCR has disputed a larger share of the words
FEW_DISPUTES = 2  # so many words are disputed in any print
DISPUTE_CHECKS = (4, 8)  # the numbers of lines read at which that is checked
SHARP = 28  # pixels; on lower lines PP-OCR alone is no better


class Scored(NamedTuple):
    """A line as read, with its merit and the pixels that it was read from."""

    strip: Strip  # as detected; the line's own is fitted to the ink
    line: Line
    merit: float
    crop: Gray


def one_a_script(readers: Sequence[Reader]) -> list[Reader]:
    """Keep the first reader of each script."""
    first: dict[str, Reader] = {}
    for reader in readers:
        first.setdefault(reader.script, reader)
    return list(first.values())


class PageReader:
    """Reads line after line, and changes to a better reader once the lines show one."""

    def __init__(self, image: Gray, readers: Sequence[Reader], orientation: Orientation) -> None:
        self._image = image
        self._readers = readers
        self._reader = orientation.reader
        self._angle = orientation.angle
        self._vertical = orientation.vertical
        self._settled = orientation.vertical

    def read_all(self, strips: Sequence[Strip]) -> list[Scored]:
        """Read the strips, longest first, and start again if the page's language proves another."""
        if not strips:
            return []
        usual_height = median(strip.height for strip in strips)
        strips = [aligned(strip, self._angle, usual_height) for strip in strips]
        strips.sort(key=lambda strip: -strip.length)  # long lines show the language best
        scored: list[Scored] = []
        for strip in strips:
            scored.append(self.read(strip))
            if self._settled:
                continue
            better = self._better_reader(strips, [entry.line for entry in scored])
            if better:
                self._settled = True
                earlier, self._reader = self._reader, better
                if better.language != earlier.language:
                    scored = [self.read(entry.strip) for entry in scored]
        return scored

    def _better_reader(self, strips: Sequence[Strip], lines: list[Line]) -> Reader | None:
        """Choose among the readers of the page's script, once there is something to choose by."""
        if not self._reader.language:
            return replace(PPOCR, squeezes=True) if _is_square_prose(lines) else None
        same_script = [reader for reader in self._readers if reader.script == self._reader.script]
        if self._reader.script != LATIN:
            return self._surest(same_script, strips)
        if _is_mostly_han(lines):
            return PPOCR  # the first samples were a form's numbers and addresses
        if _is_odd_print(strips, lines):
            return PPOCR
        if _has_accents(lines):
            return self._knows_the_accents(same_script, strips, lines)
        return None

    def _surest(self, readers: list[Reader], strips: Sequence[Strip]) -> Reader:
        if len(readers) == 1:
            return readers[0]
        samples = [crops.cut(self._image, strip) for strip in strips[:LANGUAGE_SAMPLES]]
        return max(
            readers, key=lambda reader: sum(confidence(reader.glance(crop)) for crop in samples)
        )

    def _knows_the_accents(
        self, readers: list[Reader], strips: Sequence[Strip], lines: list[Line]
    ) -> Reader:
        """Return a reader that sees the accents that PP-OCR sees, or else PP-OCR itself."""
        samples = [
            crops.cut(self._image, strip)
            for strip, line in zip(strips, lines, strict=False)
            if accents.accented(line.text)
        ]
        wanted = _accents_seen(PPOCR, samples)
        for reader in readers[1:] + readers[:1]:
            shared = wanted & _accents_seen(reader, samples)
            knows_them = shared.total() >= KNOWN_ACCENTS * wanted.total()
            if knows_them and (reader.language != "eng" or not wanted):
                return reader
        return PPOCR

    def read(self, strip: Strip) -> Scored:
        """Read one strip. One that lies across the page's lines is tried from both ends."""
        if abs(math.sin(strip.angle - self._angle)) < CROSSWISE_SINE:
            return self._read_with(self._reader, strip)
        both_ways = self._read_with(PPOCR, strip), self._read_with(PPOCR, strip.reversed())
        return max(both_ways, key=lambda scored: scored.merit)

    def _read_with(self, reader: Reader, strip: Strip) -> Scored:
        crop = crops.cut(self._image, strip)
        return self._scored(strip, crop, reader.read(crop), reader)

    def _scored(self, strip: Strip, crop: Gray, words: list[Word], reader: Reader) -> Scored:
        line = Line(strip, tuple(words), _script(words, reader))
        if self._vertical and abs(math.sin(strip.angle - self._angle)) < IN_COLUMN_SINE:
            line = replace(line, words=tuple(columns.with_small_marks(words, crop)))
        score = merit(line.words, crop)
        if line.script == LATIN and _lacks_letters(line, crop):
            score *= LACKING_LETTERS
        return Scored(strip, crops.fitted(line, crop), score, crop)

    def with_other_scripts(self, scored: list[Scored]) -> list[Scored]:
        """Try the readers of other scripts on the longest stretches that went unread.

        A reader that is convincing on one of them gets everything on the page that is unsure.
        """
        untried = [
            reader
            for reader in one_a_script(self._readers)
            if reader.script not in (LATIN, HAN, self._reader.script)
        ]
        if not untried:
            return scored
        vain_tries = 0
        for piece in _unread_pieces(scored):
            other = _first_convincing(untried, piece)
            if other:
                untried.remove(other)
                scored = [self._with_script_of(other, entry) for entry in scored]
            else:
                vain_tries += 1
                if vain_tries >= VAIN_TRIES:
                    break
        return scored

    def _with_script_of(self, other: Reader, entry: Scored) -> Scored:
        """Let another script's reader take over a poor line, or mend the unsure parts of one."""
        strip, line, crop = entry.strip, entry.line, entry.crop
        if entry.merit < POOR:
            whole = self._scored(strip, crop, other.read(crop), other)
            shows_script = mixed_scripts.evidence(whole.line.words) >= mixed_scripts.LEAST_EVIDENCE
            if whole.merit >= OTHER_SCRIPT and shows_script:
                return whole
        words = mixed_scripts.mended(line.words, crop, other.read)
        if is_rtl(line.text) or words == list(line.words):
            return entry
        mostly_other = 2 * mixed_scripts.evidence(words) > len(line.text)
        return self._scored(strip, crop, words, other if mostly_other else self._reader)


def _is_square_prose(lines: list[Line]) -> bool:
    """Whether the latest lines have no letters or digits but Chinese or Japanese ones."""
    latest = lines[-SQUARE_LINES:]
    square = all(is_wide(letter) for line in latest for letter in line.text if letter.isalnum())
    return len(lines) >= SQUARE_LINES and square and lines[-1].script == HAN


def _is_mostly_han(lines: list[Line]) -> bool:
    """Whether the lines in Han outnumber the others by more than two."""
    return 2 * sum(line.script == HAN for line in lines) > len(lines) + 2


def _is_odd_print(strips: Sequence[Strip], lines: list[Line]) -> bool:
    if len(lines) not in DISPUTE_CHECKS or median(strip.height for strip in strips) < SHARP:
        return False
    words = [word for line in lines for word in line.words]
    disputed = sum(word.rival is not None and word.text.isascii() for word in words)
    return disputed > max(FEW_DISPUTES, DISPUTED_WORDS * len(words))


def _has_accents(lines: list[Line]) -> bool:
    """Whether the latest line has an accent, and the page by now too many for a few names."""
    if not accents.accented(lines[-1].text):
        return False
    words = [word for line in lines for word in line.words]
    sure = sum(word.confidence > SURE_ACCENT for word in words if accents.accented(word.text))
    return sure >= max(LEAST_ACCENTED, ACCENTED_WORDS * len(words))


def _accents_seen(reader: Reader, samples: list[Gray]) -> Counter[str]:
    return Counter(accents.accented("".join(joined(reader.glance(crop)) for crop in samples)))


def _first_convincing(readers: list[Reader], piece: Gray) -> Reader | None:
    for reader in readers:
        if mixed_scripts.is_convincing(reader.glance(piece)):
            return reader
    return None


FOREIGN_SHARE = 0.25  # of a line's letters or words; a symbol or a name in Latin text is less
FEW_FOREIGN_LETTERS, FEW_LOST_ACCENTS = 4, 2  # and so many say nothing, however short the line


def _lacks_letters(line: Line, crop: Gray) -> bool:
    """Whether a line that was read as Latin seems to have had letters left out.

    PP-OCR knows half of the Greek and Vietnamese alphabets, and leaves out the other half without
    losing confidence.
    """
    if line.text.isascii():
        return False
    foreign = len(mixed_scripts.TELLING.findall(line.text))
    if foreign > max(FEW_FOREIGN_LETTERS, FOREIGN_SHARE * len(line.text)):
        return True
    marks = accents.find_marks(crop)
    lost = sum(accents.may_be_lost(word, marks) for word in line.words)
    return lost > max(FEW_LOST_ACCENTS, FOREIGN_SHARE * len(line.words))


def _unread_pieces(scored: list[Scored]) -> list[Gray]:
    pieces = []
    for entry in scored:
        for stretch in mixed_scripts.stretches(entry.line.words, entry.crop):
            piece = entry.crop[:, stretch.start : stretch.end]
            words = mixed_scripts.within(entry.line.words, stretch)
            enough = mixed_scripts.TRUSTED if any(map(is_wide, joined(words))) else POOR
            if piece.shape[1] > PIECE_ASPECT * len(piece) and merit(words, piece) < enough:
                pieces.append(piece)
    pieces.sort(key=lambda piece: -piece.shape[1] / len(piece))
    return [crops.padded(crops.middle(piece)) for piece in pieces[: 2 * VAIN_TRIES]]


def _script(words: Sequence[Word], reader: Reader) -> str:
    if reader.script not in (LATIN, HAN):
        return reader.script
    return HAN if any(is_wide(letter) and letter.isalpha() for letter in joined(words)) else LATIN
