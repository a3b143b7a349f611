"""Reading a page's lines, each in its own direction and script."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from scanfold.content.ocr import (
    accents,
    bidi,
    cleaning,
    columns,
    crops,
    ink,
    language_choice,
    mixed_scripts,
    tables,
    variants,
)
from scanfold.content.ocr.lines import (
    Gray,
    Line,
    Scored,
    Strip,
    Word,
    confidence,
    is_rtl,
    is_wide,
    joined,
)
from scanfold.content.ocr.orient import CROSSWISE_SINE, TURN_MARGIN, Orientation, aligned
from scanfold.content.ocr.readers import PPOCR, Reader, merit
from scanfold.languages import HAN, LATIN

POOR = 0.6  # a line of less merit may be in another script
OTHER_SCRIPT = 0.75  # the merit that another script needs to claim it
LACKING_LETTERS = 0.5  # the share of its merit that a line keeps if letters were left out
IN_COLUMN_SINE = 0.5  # on a vertical page, a strip within 30 degrees of the columns is one
VAIN_TRIES = 4  # after so many unread stretches that no other script claims, the page is just poor
PIECE_ASPECT = 1.2  # a shorter stretch is too little to tell a script by

SURE_UNSTRETCHED = 0.85  # a Korean line of less merit may be in double width or height
TILL_STRETCHES = (0.55, 1.8)  # that undo each of those
STRETCH_MARGIN = 0.1  # how much better a line must read when stretched

SURE_TURNED = 0.85  # the merit that a line needs to be read against its neighbours
TURN_ASPECT = 3  # a shorter line may read as something either way up
VAIN_TURNS = 3  # after so many poor lines in a row that read no better turned, no more are tried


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
        self._read_well: list[Strip] = []  # long lines, each pointing the way that it reads
        self._confirmed: set[str] = set()  # numbers on which both readers have agreed
        self._vain_turns = 0
        self.choice = language_choice.LanguageChoice(self._reader)

    @property
    def language(self) -> str | None:
        """Tesseract's code for the language that most of the page is read in."""
        return self._reader.language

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
            choice = language_choice.chosen(self._reader, self._readers, strips, scored)
            if choice:
                self._settled, earlier = True, self._reader
                self._reader, self.choice = choice.reader, choice
                if replace(self._reader, squeezes=False) != earlier:
                    scored = [self.read(entry.strip) for entry in scored]
        return [entry for entry in scored if np.ptp(entry.crop)]  # not mere leaders

    def read(self, strip: Strip) -> Scored:
        """Read a strip the way that the nearest line reads. If that is poor, try its other end.

        So a fax's header, or a receipt that lies sideways on a form, gets a direction of its own.
        """
        is_crosswise = abs(math.sin(strip.angle - self._angle)) >= CROSSWISE_SINE
        reader = PPOCR if is_crosswise and self._reader.script == LATIN else self._reader
        parallel = [
            known
            for known in self._read_well
            if abs(math.sin(known.angle - strip.angle)) < CROSSWISE_SINE
        ]
        opposed = [known for known in parallel if math.cos(known.angle - strip.angle) < 0]
        if opposed and min(parallel, key=lambda known: _distance(known, strip)) in opposed:
            strip = strip.reversed()
        scored = self._read_with(reader, strip)
        is_unknown = is_crosswise and not parallel
        may_turn = (
            strip.aspect > TURN_ASPECT and self._vain_turns < VAIN_TURNS and not self._vertical
        )
        if is_unknown or (scored.merit < OTHER_SCRIPT and (may_turn or is_crosswise)):
            needed = scored.merit if is_crosswise else max(SURE_TURNED, scored.merit + TURN_MARGIN)
            self._vain_turns += 1
            if is_crosswise or _reads_turned(reader, scored.crop):
                turned = self._read_with(reader, strip.reversed())
                if turned.merit > needed and turned.line.words:
                    scored, self._vain_turns = turned, 0
        if scored.line.words and scored.merit >= OTHER_SCRIPT and strip.aspect > TURN_ASPECT:
            self._read_well.append(scored.strip)
        return scored

    def _read_with(self, reader: Reader, strip: Strip) -> Scored:
        crop, cell = cleaning.cleaned(crops.cut(self._image, strip))
        if not np.ptp(crop):
            return Scored(strip, Line(strip, (), LATIN), 1.0, crop)
        if cell is None:
            crop = tables.without_rules(crop, self._image, strip)
            scored = self._scored(strip, crop, reader.read(crop, self._confirmed), reader)
            if reader.script == "korean" and scored.merit < SURE_UNSTRETCHED:
                return self._as_till_print(scored, reader)
            return scored
        reader = PPOCR if reader.script == LATIN else reader  # it needs no neighbouring letters
        scored = self._scored(strip, crop, reader.read(crop, self._confirmed), reader)
        line = replace(scored.line, words=_joined_in_comb(scored.line.words, cell))
        return replace(scored, line=line, merit=confidence(line.words))

    def _as_till_print(self, scored: Scored, reader: Reader) -> Scored:
        """Read a line as if a till had printed it in double width or height, if that is better."""
        height, width = scored.crop.shape
        best, needed = scored, max(OTHER_SCRIPT, scored.merit + STRETCH_MARGIN)
        for stretch in TILL_STRETCHES:
            crop = ink.resized(scored.crop, max(1, round(stretch * width)), height)
            if merit(reader.glance(crop), crop) <= needed:
                continue
            seen = reader.read(crop)
            words = [replace(w, start=w.start / stretch, end=w.end / stretch) for w in seen]
            needed = max(needed, merit(seen, crop))
            best = replace(self._scored(scored.strip, scored.crop, words, reader), merit=needed)
        return best

    def _scored(self, strip: Strip, crop: Gray, words: list[Word], reader: Reader) -> Scored:
        if self._reader.script == "korean":  # PP-OCR takes the Hangul that it sees for Han
            words = [
                word
                for word in words
                if word.confidence >= mixed_scripts.TRUSTED or not variants.HAN.match(word.text)
            ]
        line = Line(strip, tuple(bidi.in_reading_order(words)), _script(words, reader))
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
                if _is_mostly_in(other, scored):  # the first samples were its numbers
                    self._settle_on(other, scored)
                    scored = [self._read_again(entry) for entry in scored]
            else:
                vain_tries += 1
                if vain_tries >= VAIN_TRIES:
                    break
        return scored

    def _settle_on(self, reader: Reader, scored: list[Scored]) -> None:
        """Make the page's reader that of its language, within the script of `reader`."""
        own = [entry for entry in scored if entry.line.script == reader.script]
        choice = language_choice.by_language(reader, self._readers, own, has_more=False)
        self.choice = choice or language_choice.LanguageChoice(reader)
        self._reader = self.choice.reader
        self._settled = True

    def _read_again(self, entry: Scored) -> Scored:
        """Read a line with the page's new reader, and keep the surer reading."""
        old = self._scored(entry.strip, entry.crop, list(entry.line.words), self._reader)
        return _surer(old, self.read(entry.strip))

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


def _reads_turned(reader: Reader, crop: Gray) -> bool:
    """Whether a glance at a piece of a line, upside down, makes a full reading worth its time."""
    piece = np.ascontiguousarray(crops.middle(crop)[::-1, ::-1])
    return merit(reader.glance(piece), piece) >= POOR


def _is_mostly_in(reader: Reader, scored: list[Scored]) -> bool:
    words = [word for entry in scored for word in entry.line.words]
    letters = sum(
        map(str.isalpha, joined(word for word in words if word.confidence > mixed_scripts.TRUSTED))
    )
    return reader.script != HAN and mixed_scripts.evidence(words) > letters / 2


def _surer(first: Scored, other: Scored) -> Scored:
    """Merit alone would prefer a sure number to the same number with its label."""

    def worth(entry: Scored) -> float:
        own_letters = mixed_scripts.evidence(entry.line.words, mixed_scripts.UNOPPOSED)
        return entry.merit * (1 + own_letters / max(1, len(entry.line.text)))

    return max(first, other, key=worth)


def _distance(line: Strip, other: Strip) -> float:
    """From the nearest point of a line's middle to another's centre."""
    along, below = line.locate(other.x, other.y)
    return math.hypot(max(0, -along, along - line.length), below)


def _joined_in_comb(words: Sequence[Word], cell: float) -> tuple[Word, ...]:
    """Each letter has a box to itself, so only an empty box is a space."""
    whole: list[Word] = []
    for word in words:
        if whole and word.start - whole[-1].end < cell:
            last = whole.pop()
            sureness = min(last.confidence, word.confidence)
            word = Word(last.text + word.text, last.start, word.end, sureness, last.spaced)
        whole.append(word)
    return tuple(whole)


def _first_convincing(readers: list[Reader], piece: Gray) -> Reader | None:
    for reader in readers:
        if mixed_scripts.is_convincing(reader.glance(piece)):
            return reader
    return None


LOST_SHARE = 0.25  # of a line's words; fewer lose their accents in a language that PP-OCR knows
FEW_LOST_ACCENTS = 2  # and so many say nothing, however short the line


def _lacks_letters(line: Line, crop: Gray) -> bool:
    """Whether a line that was read as Latin seems to have had letters left out.

    PP-OCR knows half of the Vietnamese alphabet, and leaves out the other half without losing
    confidence.
    """
    if line.text.isascii():
        return False
    marks = accents.find_marks(crop)
    lost = sum(accents.may_be_lost(word, marks) for word in line.words)
    return lost > max(FEW_LOST_ACCENTS, LOST_SHARE * len(line.words))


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
