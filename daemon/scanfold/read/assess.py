"""What a reading is worth: its script, its doubtful words and numbers, and whether a person should look."""

from collections import Counter
from collections.abc import Callable, Iterator

from scanfold.languages import HAN, LATIN, NEED_DATA, installed, package
from scanfold.read import ink, numbers, variants
from scanfold.read.lines import Gray, Line, Reading, Word, confidence, is_wide, joined
from scanfold.report import Concern, DoubtfulNumber, ReviewCode
from scanfold.types import Box

DOUBTFUL_WORD = 0.6  # a word below this confidence is marked
UNREAD_SHARE = 0.25  # of a page's line length; clean print stays under a tenth
LOW_CONFIDENCE = 0.82  # of a page; readable faxes stay above it
DISPUTED_SHARE = (
    0.45  # of a page's letters, on which the two readers differ; in handwriting they rarely agree
)
ROWS_OF_WRITING = 3  # so many rows of marks are writing, even if no line of it was read
LOST_LENGTH, CLEAN = (
    15,
    0.9,
)  # line heights of print that are too many to lose, on a page of this confidence

Placer = Callable[[Box], Box]  # from the raster to the delivered page


def main_script(reading: Reading) -> str | None:
    letters: Counter[str] = Counter()
    for line in reading.lines:
        letters[line.script] += sum(map(str.isalpha, line.text)) * (
            1 if line.script == LATIN else 2
        )
    if not letters.total():
        return None
    script = letters.most_common(1)[0][0]
    return (
        variants.kind_of_han("".join(line.text for line in reading.lines))
        if script == HAN
        else script
    )


def doubtful_words(reading: Reading, place: Placer) -> tuple[Box, ...]:
    return tuple(
        place(_box(line, word)) for line, word in _words(reading) if word.confidence < DOUBTFUL_WORD
    )


def doubtful_numbers(reading: Reading, page: int, place: Placer) -> tuple[DoubtfulNumber, ...]:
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


def concern(reading: Reading, image: Gray, page: int) -> Concern | None:
    words = reading.words
    lost = reading.lost_length > LOST_LENGTH and confidence(words) > CLEAN
    if reading.unread > UNREAD_SHARE or lost or (not reading.lines and _has_writing(image)):
        share = f"{reading.unread:.0%} of the writing" if reading.lines else "The writing"
        message = f"{share} on page {page} could not be read. It may be handwritten, or too faint.{_other_scripts()}"
        return Concern(code=ReviewCode.UNREADABLE, page=page, message=message)
    contested = (
        word for word in words if word.rival is not None and not is_wide(word.text[0])
    )  # only one reads Han
    disputed = len(joined(contested)) / max(1, len(joined(words)))
    if words and (confidence(words) < LOW_CONFIDENCE or disputed > DISPUTED_SHARE):
        message = f"Many words on page {page} are uncertain, as in handwriting or a poor copy. See `scanfold review`."
        message += _other_scripts()
        return Concern(code=ReviewCode.LOW_CONFIDENCE, page=page, message=message)
    return None


def _has_writing(image: Gray) -> bool:
    rows = ink.find_rows(ink.shrunk(image, min(1, 1700 / max(image.shape))))
    return sum(row.words > 3 for row in rows) >= ROWS_OF_WRITING


def _other_scripts() -> str:
    """Name the data that is missing, leaving out the languages that are read well without their own."""
    absent = [
        f"{package(language)} ({name})"
        for language, name in NEED_DATA.items()
        if language not in installed()
    ]
    return (
        f" For another script, install its data, restart and run `scanfold retry --review`: {', '.join(absent)}."
        * bool(absent)
    )
