"""What a reading is worth: its script, what is doubtful in it, and whether it needs review."""

from collections import Counter
from collections.abc import Callable, Iterator

from scanfold.content.ocr import numbers, variants
from scanfold.content.ocr.lines import (
    UNREAD_SHARE,
    Line,
    Reading,
    Word,
    confidence,
    is_wide,
    joined,
)
from scanfold.languages import HAN, LATIN, NEED_THEIR_DATA, package
from scanfold.report import Concern, DoubtfulNumber, ReviewCode
from scanfold.types import Box

DOUBTFUL_WORD = 0.6  # a word below this confidence is marked
LOW_CONFIDENCE = 0.82  # of a page; readable faxes stay above it
DISPUTED_SHARE = 0.45  # of a page's letters; the two readers differ on more in handwriting
CLEAN_PAGE = 0.9  # the confidence above which a page should have no unread lines
LOST_LENGTH = 15  # line heights of unread print that are too many for such a page

Placer = Callable[[Box], Box]  # from the raster to the delivered page


def main_script(reading: Reading) -> str | None:
    """Name the script with the most letters, if any. A letter that is not Latin counts double."""
    letters: Counter[str] = Counter()
    for line in reading.lines:
        weight = 1 if line.script == LATIN else 2
        letters[line.script] += sum(map(str.isalpha, line.text)) * weight
    if not letters.total():
        return None
    script = letters.most_common(1)[0][0]
    if script == HAN:
        return variants.kind_of_han("".join(line.text for line in reading.lines))
    return script


def doubtful_words(reading: Reading, place: Placer) -> tuple[Box, ...]:
    """Return the boxes, on the delivered page, of the words that were read with low confidence."""
    return tuple(
        place(_box(line, word)) for line, word in _words(reading) if word.confidence < DOUBTFUL_WORD
    )


def doubtful_numbers(reading: Reading, page: int, place: Placer) -> tuple[DoubtfulNumber, ...]:
    """Return the report's entries for the numbers that a person should check against the paper."""
    return tuple(
        DoubtfulNumber(
            page=page,
            box=place(_box(line, word)),
            readings=(word.text, word.rival) if word.rival else (word.text,),
            confidence=round(word.confidence, 2),
        )
        for line, word in numbers.doubtful(reading)
    )


def _words(reading: Reading) -> Iterator[tuple[Line, Word]]:
    return ((line, word) for line in reading.lines for word in line.words)


def _box(line: Line, word: Word) -> Box:
    return line.strip.part(word.start, word.end).box()


def concern(reading: Reading, page: int) -> Concern | None:
    """Return why a person should look at this page, or None if it was read well enough."""
    advice = advice_on_language(reading)
    lost = reading.lost_length > LOST_LENGTH and confidence(reading.words) > CLEAN_PAGE
    if reading.unread > UNREAD_SHARE or lost:
        share = f"{reading.unread:.0%} of the writing" if reading.lines else "The writing"
        cause = advice or "It may be handwritten, or too faint."
        message = f"{share} on page {page} could not be read. {cause}"
        return Concern(code=ReviewCode.UNREADABLE, page=page, message=message)
    if _is_uncertain(reading.words) or reading.missing_language in NEED_THEIR_DATA:
        cause = advice or "It may be handwritten, or a poor copy."
        message = f"Many words on page {page} are uncertain. {cause}"
    elif reading.is_in_unknown_language:
        message = (
            f"Many words on page {page} are in no dictionary here. "
            "Install the data of its language, restart, and try the file again."
        )
    elif any(map(numbers.has_unread_arabic_digits, reading.lines)):
        message = (
            f"Some numbers on page {page} could not be read. "
            "They may be in Arabic-Indic digits. Check them against the page."
        )
    else:
        return None
    return Concern(code=ReviewCode.LOW_CONFIDENCE, page=page, message=message)


def advice_on_language(reading: Reading) -> str | None:
    """Name the one package that would read this page better, if there is one."""
    if reading.missing_language is None:
        return None
    return (
        f"Its language has no data here: install {package(reading.missing_language)}, "
        "restart, and try the file again."
    )


def _is_uncertain(words: list[Word]) -> bool:
    if not words:
        return False
    # Only PP-OCR reads Han, so a rival reading of it is no dispute between the two readers.
    contested = (word for word in words if word.rival is not None and not is_wide(word.text[0]))
    disputed = len(joined(contested)) / max(1, len(joined(words)))
    return confidence(words) < LOW_CONFIDENCE or disputed > DISPUTED_SHARE
