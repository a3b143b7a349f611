"""Reading a line with the cheapest reader that is sure: Tesseract, then PP-OCR for its doubts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress, groupby, pairwise

import numpy as np

from scanfold.content.ocr import accents, choose, crops, mixed_scripts, ppocr, slips, tesseract
from scanfold.content.ocr.lines import Gray, Word, confidence, is_rtl, is_wide, joined, overlap
from scanfold.content.ocr.numbers import NUMBER, PERSIAN_DIGITS, is_parted
from scanfold.languages import ACCENTS, HAN, LATIN, SCRIPT_OF, installed

SURE_LINE = 0.88  # Tesseract's merit, below which it reads a line again, widened
WIDENED = 1.2  # by so much
SURE_KOREAN_LINE = 0.96  # the same for Korean, whose network stays sure of a wrong syllable
KOREAN_VIEWS = ((0.2, 1.1), (0.35, 1.4))  # margins and widenings with which it then reads
SURE_WORD = 0.7  # Tesseract's confidence, below which a word is read again
SURE_UNAIDED = 0.8  # the same for a short word or another script, where a dictionary tells less
SURE_NUMBER = 0.94  # the same for a word with a digit, where no dictionary helps
SURE_OF_ALL = 0.955  # the same for a price, a unit or a name, which may hide an unknown character
SURE_REPEAT = 0.8  # the same for a number on which both readers have agreed before on the page
SURE_PPOCR = 0.85  # the same for PP-OCR's reading of a whole line
SURE_FOREIGN = 0.9  # the merit that PP-OCR needs to overrule the reader of a script that it lacks
MOSTLY_DOUBTED = 0.8  # past this share of a line, PP-OCR reads all of it and gains the context
NARROWEST_PIECE = 4  # pixels; a narrower piece is not read again
THIRD_STRETCH = 1.2  # of a third reading, so that its letters fall on other steps
LONGEST_WORD = 36  # characters; an IBAN has fewer, and a till's signature is not worth rereading
UNIT = 3  # characters; a longer word beside a number is not its unit or its sign
CLOSE = 0.35  # line heights; numbers with a narrower gap between them may be one
WIDEST_GAP = 1.0  # line heights; what a line has of a wider gap is not expected to hold letters

SQUARE_COLUMNS = 26  # of PP-OCR's input for a square of the crop, in a line of square characters
SQUEEZED_ASPECT = 8  # a shorter line is not worth squeezing
SURE_SQUEEZED = 0.9  # the merit above which a squeezed reading is kept
CRAMPED = 1.25  # a line whose letters want so many times the usual columns is read again, wider

SQUARE_WIDTH, LETTER_WIDTH, SIGN_WIDTH = 1.1, 0.62, 0.25  # line heights that a character explains

SIGN = re.compile(r"[$§%+°®™*@_¢¥£€]|(?<!\w\w)[?'’”\"](?!\w)(?<=\w.)")
PRICE = re.compile(r"(?:\$[\d,]+\.\d\d|\d[.,]\d\d ?[€%])$")  # no other sign stands beside cents
BAR_BESIDE_NUMBER = re.compile(r"\d \|$|^\| \d")
LATIN_WORD = re.compile("[A-Za-z]{3}")
DIGIT_RUN = re.compile(r"(\d)\1\1")
LOOKALIKES = re.compile(
    r"[ABCEHKMOPTXYabcenoprxy№\W]*"
)  # Latin letters that Cyrillic and Greek share
GREEK_LOOKALIKES = re.compile(r"(?:[ABEHIKMNOPTXYZaeiklnoptuvwxy\W]|[^\x00-\x7f])*")


@dataclass(frozen=True)
class Reader:
    """One way to read a line: Tesseract in one language with PP-OCR's help, or PP-OCR alone."""

    script: str
    language: str | None = None  # Tesseract's; without one, PP-OCR reads alone
    squeezes: bool = False  # for pages of Chinese or Japanese prose
    checks_names: bool = False  # for pages with foreign names, whose accents its language lacks

    def glance(self, crop: Gray) -> list[Word]:
        """Read once, with no second opinion."""
        return tesseract.read(crop, self.language) if self.language else ppocr.read(crop)

    def read(self, crop: Gray, confirmed: set[str] | None = None) -> list[Word]:
        """Read, and have PP-OCR read the doubtful words again.

        `confirmed` collects the numbers of a page on which both readers have agreed. Those are not
        read again where they recur, as a table's amounts do.
        """
        if self.language:
            words = _by_tesseract(crop, self.language)
        else:
            words = (_squeezed(crop) if self.squeezes else []) or _by_ppocr(crop)
        return _revised(words, crop, self, set() if confirmed is None else confirmed)


PPOCR = Reader(HAN)


def available(pinned: Sequence[str] = ()) -> list[Reader]:
    """List the readers for the pinned languages, or for all installed ones, and always PP-OCR."""
    languages = [language for language in pinned or installed() if language in installed()]
    readers = [
        Reader(SCRIPT_OF[language], language)
        for language in languages
        if SCRIPT_OF[language] != HAN
    ]
    latin = [reader for reader in readers if reader.script == LATIN]
    return [*latin, PPOCR, *(reader for reader in readers if reader not in latin)]


def merit(words: Sequence[Word], crop: Gray) -> float:
    """Score a reading from 0 to 1: its confidence, lowered if it is too short for the ink.

    Confidence alone would mislead, since PP-OCR skips what it does not know and stays sure.
    """
    columns = np.flatnonzero(crops.inked(crop).any(axis=0))
    if not words or not len(columns):
        return 0.0
    room = 1 / len(crop) + np.minimum(np.diff(columns) / len(crop), WIDEST_GAP).sum()
    filled = sum(map(_usual_width, joined(words)))
    return confidence(words) * min(1.0, filled / float(room))


@cache
def _usual_width(character: str) -> float:
    if is_wide(character):
        return SQUARE_WIDTH
    return LETTER_WIDTH if character.isalnum() or character in "*#=" else SIGN_WIDTH


def _squeezed(crop: Gray) -> list[Word]:
    """Read a line narrowed, which is faster. Return nothing if that reading cannot be trusted.

    Square characters read as well at little more than half their width. Digits and Latin letters
    do not.
    """
    if crop.shape[1] < SQUEEZED_ASPECT * crop.shape[0]:
        return []
    words = ppocr.read(crop, SQUARE_COLUMNS)
    square = all(is_wide(word.text[0]) for word in words if any(map(str.isalnum, word.text)))
    return words if square and merit(words, crop) > SURE_SQUEEZED else []


def _by_tesseract(crop: Gray, language: str) -> list[Word]:
    """Cramped and coarse print reads better when widened, and other print worse."""
    words = tesseract.read(crop, language)
    is_korean = language == "kor"
    if merit(words, crop) >= (SURE_KOREAN_LINE if is_korean else SURE_LINE):
        return words
    if is_korean:  # a till sets its lines so closely that they reach into each other's crops
        others = [
            tesseract.read(crops.alone(crop, margin), language, stretch)
            for margin, stretch in KOREAN_VIEWS
        ]
    else:
        others = [tesseract.read(crop, language, WIDENED)]
    return max(words, *others, key=lambda reading: merit(reading, crop))


def _by_ppocr(crop: Gray) -> list[Word]:
    words = ppocr.read(crop)
    columns = ppocr.columns_for(crop, joined(words))
    if columns > CRAMPED * ppocr.USUAL:
        words = ppocr.read(crop, columns)
    return words


def _revised(words: list[Word], crop: Gray, reader: Reader, confirmed: set[str]) -> list[Word]:
    if not words:
        return [] if reader.script == HAN else ppocr.read(crop)
    doubts = _doubts(words, crop, reader)
    revised: list[Word] = []
    for doubted, pairs in groupby(zip(words, doubts, strict=True), key=lambda pair: pair[1]):
        run = [word for word, _ in pairs]
        text = joined(run)
        is_known = text in confirmed and all(word.confidence > SURE_REPEAT for word in run)
        if doubted and not is_known:
            run = _second_opinion(run, words, crop, reader)
            is_agreed = joined(run) == text and all(word.rival is None for word in run)
            if is_agreed and reader.script == LATIN and NUMBER.search(text):
                confirmed.add(text)
        revised += run
    if reader.script in (LATIN, HAN):
        return revised
    return [new for word in revised for new in _checked_beside_latin(word, revised, crop, reader)]


def _checked_beside_latin(word: Word, line: list[Word], crop: Gray, reader: Reader) -> list[Word]:
    """Read an unknown word again if its neighbour has proved to be Latin, as in a firm's name."""
    index = line.index(word)
    near = line[max(0, index - 1) : index + 2]
    is_beside = any(other.rival and LATIN_WORD.search(other.text) for other in near)
    is_unknown = word.confidence < SURE_OF_ALL and not NUMBER.search(word.text)
    if is_beside and is_unknown and word.rival is None:
        return _second_opinion([word], line, crop, reader)
    return [word]


def _doubts(words: list[Word], crop: Gray, reader: Reader) -> list[bool]:
    """Say of each word whether it is to be read again."""
    script = reader.script
    unsure = [_is_unsure_in(script, word) for word in words]
    for index, pair in enumerate(pairwise(words)):
        if _may_be_one_number(*pair, len(crop)):
            unsure[index] = unsure[index + 1] = True
        elif BAR_BESIDE_NUMBER.search(joined(pair)):  # PP-OCR would add it to the number, as a 1
            unsure[index + (pair[1].text == "|")] = False
    if script == HAN:  # a character is read again with its neighbours, which give it context
        near = [any(unsure[max(0, index - 1) : index + 2]) for index in range(len(words))]
        return [
            own or (close and is_wide(word.text[0]))
            for word, own, close in zip(words, unsure, near, strict=True)
        ]
    if script != LATIN:  # these networks know digits less well, and are as sure of them
        return [
            (doubt or bool(NUMBER.search(word.text))) and not PERSIAN_DIGITS.search(word.text)
            for word, doubt in zip(words, unsure, strict=True)
        ]
    marks = accents.find_marks(crop)
    for index, word in enumerate(words):
        is_name = reader.checks_names and not (word.text.islower() and word.text.isascii())
        is_foreign = reader.language == "eng" and bool(accents.accented(word.text))
        unsure[index] |= is_name or is_foreign or accents.may_be_lost(word, marks)
        if reader.checks_names and word.text[0].isupper() and index:
            unsure[index - 1] |= words[index - 1].confidence < SURE_OF_ALL  # tukasz, for Łukasz
        if _may_be_other_sign(words, index):
            unsure[index] = True
            for near_by in range(max(0, index - 1), min(index + 2, len(words))):
                unsure[near_by] |= words[near_by].text[-1].isdigit() and len(word.text) <= UNIT
    mostly = len(joined(compress(words, unsure))) > MOSTLY_DOUBTED * len(joined(words))
    return [True] * len(words) if mostly else unsure


def _may_be_one_number(last: Word, word: Word, height: int) -> bool:
    """A reader may take the room beside a digit or a comma for a space, and is sure of it."""
    meet_in_digits = last.text[-1].isdigit() and word.text[0].isdigit()
    return is_parted(last, word) or (meet_in_digits and word.start - last.end < CLOSE * height)


def _is_unsure_in(script: str, word: Word) -> bool:
    if script == HAN:
        return _is_unsure_by_ppocr(word)
    return _is_unsure(
        word, SURE_WORD if script == LATIN and len(word.text) > UNIT else SURE_UNAIDED
    )


def _is_unsure(word: Word, sure: float) -> bool:
    return word.confidence < (SURE_NUMBER if any(map(str.isdigit, word.text)) else sure)


def _is_unsure_by_ppocr(word: Word) -> bool:
    """PP-OCR stays sure when it drops one of several equal digits."""
    is_unsure = _is_unsure(word, SURE_PPOCR) and any(map(str.isalnum, word.text))
    return len(word.text) <= LONGEST_WORD and (is_unsure or bool(DIGIT_RUN.search(word.text)))


def _may_be_other_sign(words: list[Word], index: int) -> bool:
    """Tesseract knows few signs, and is sure of the nearest that it knows: $ for §, ? for ²."""
    word = words[index]
    before, after = joined(words[max(0, index - 1) : index]), joined(words[index + 1 : index + 2])
    if word.confidence >= SURE_OF_ALL and PRICE.search(joined(words[: index + 1][-2:])):
        return False
    is_unit = before[-1:].isdigit() and len(word.text) <= UNIT
    leads_number = after[:1].isdigit() and len(word.text) == 1
    is_in_place_of_sign = (is_unit or leads_number) and word.confidence < SURE_OF_ALL
    return is_in_place_of_sign or bool(SIGN.search(word.text))


def _second_opinion(run: list[Word], line: list[Word], crop: Gray, reader: Reader) -> list[Word]:
    """Have PP-OCR read some words of a line again, and choose between the two readings."""
    start, end = _span_of(run, line, crop)
    if end - start < NARROWEST_PIECE:
        return run
    text = joined(run)
    second = _read_again(run, line, crop, reader, _pitch_for(run))
    piece = crops.padded(crop[:, start:end])
    third = partial(_read_again, run, line, crop, reader, _pitch_for(run, second), THIRD_STRETCH)
    if reader.script in (LATIN, HAN) or choose.have_same_letters(run, second):
        chosen = choose.better(run, second, piece, third)
    else:
        chosen = second if _overrules_other_script(second, run, piece, reader.script) else run
    if chosen is run:
        return _with_rivals(run, second)
    if chosen:
        chosen[0] = replace(chosen[0], spaced=run[0].spaced)
    return _with_rivals(chosen, run if joined(chosen) != text else second)


def _pitch_for(*readings: list[Word]) -> float:
    has_run = any(DIGIT_RUN.search(joined(reading)) for reading in readings)
    return ppocr.REPEAT_PITCH if has_run else ppocr.PITCH


def _read_again(
    run: list[Word], line: list[Word], crop: Gray, reader: Reader, pitch: float, stretch: float = 1
) -> list[Word]:
    """Read the place of some words with PP-OCR, with so many columns of input for each letter."""
    start, end = _span_of(run, line, crop)
    piece = crops.padded(crop[:, start:end])
    height = ppocr.CAREFUL if reader.script == HAN else ppocr.QUICK
    seen = ppocr.read(piece, stretch * ppocr.columns_for(piece, joined(run), pitch), height)
    if reader.script == "korean" and any(is_wide(word.text[0]) for word in seen):
        # A word may be half in Hanja, which only PP-OCR reads, and half in Hangul.
        seen = mixed_scripts.mended(seen, piece, partial(tesseract.read, language="kor"))
    moved = (word.moved(start - crops.padding(crop)) for word in seen)
    seen = [replace(word, start=max(word.start, start), end=min(word.end, end)) for word in moved]
    native = ACCENTS.get(reader.language or "", "")
    return slips.reconciled(seen, run, native) if reader.script == LATIN else seen


def _span_of(run: Sequence[Word], line: Sequence[Word], crop: Gray) -> tuple[int, int]:
    """Return the columns between a run's neighbours, since doubtful words have doubtful boxes."""
    left, right = min(word.start for word in run), max(word.end for word in run)
    middle = (left + right) / 2
    others = [word for word in line if word not in run]
    start = max((word.end for word in others if word.start + word.end < 2 * middle), default=-1)
    end = min(
        (word.start for word in others if word.start + word.end >= 2 * middle),
        default=crop.shape[1] + 1,
    )
    return round(min(start + 1, left)), round(max(end - 1, right))


def _overrules_other_script(
    second: list[Word], first: list[Word], piece: Gray, script: str
) -> bool:
    """Whether PP-OCR has read Latin letters or digits, and not mistaken another script for them."""
    text = joined(second)
    if not any(map(str.isalnum, text)) or merit(second, piece) < SURE_FOREIGN:
        return False
    if is_rtl(joined(first)) and len(text) < 2:
        return False
    if script not in ("cyrillic", "greek") and LATIN_WORD.search(text):
        return True
    if script == "greek" and GREEK_LOOKALIKES.fullmatch(text):
        return False
    seen_digits, first_digits = (re.sub(r"\D", "", reading) for reading in (text, joined(first)))
    is_same_number = seen_digits and seen_digits in first_digits  # or a piece that was cut short
    if is_same_number and LOOKALIKES.fullmatch(re.sub(r"\d", "", text)):
        return confidence(first) < choose.SMUDGED  # the letters are the page's own
    return not LOOKALIKES.fullmatch(text)


def _with_rivals(chosen: list[Word], others: list[Word]) -> list[Word]:
    """Note beside each word what the other reader saw in its place, where that differs."""
    noted = []
    for word in chosen:
        seen = joined(other for other in others if overlap(word, other))
        same_letters = word.text in seen.replace(" ", "")
        same_numbers = set(NUMBER.findall(word.text)) <= set(NUMBER.findall(seen))
        noted.append(word if same_letters and same_numbers else replace(word, rival=seen))
    return noted
