"""The order in which a line with Arabic or Hebrew words is read."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from scanfold.content.ocr.lines import Word, is_rtl


def in_reading_order(words: Sequence[Word]) -> list[Word]:
    """Order words by their places: the way of most, and the other way through runs of the others.

    A number belongs to the Latin word on its left, as in "Latitude 5420", or else to the line.
    """
    leftward = sum(is_rtl(word.text) for word in words)
    if not leftward:
        return list(words)
    from_left = [replace(word, spaced=True) for word in sorted(words, key=lambda word: word.start)]
    if leftward < sum(map(_is_latin, words)):
        return _rightward(from_left)
    return _leftward(from_left)


def _rightward(from_left: list[Word]) -> list[Word]:
    ordered: list[Word] = []
    for is_leftward, run in groupby(from_left, key=lambda word: is_rtl(word.text)):
        step = -1 if is_leftward else 1
        ordered += list(run)[::step]
    return ordered


def _leftward(from_left: list[Word]) -> list[Word]:
    phrases: list[list[Word]] = []
    for word in from_left:
        if phrases and _is_latin(phrases[-1][0]) and _continues_latin(word):
            phrases[-1].append(word)
        else:
            phrases.append([word])
    return [word for phrase in reversed(phrases) for word in phrase]


def _is_latin(word: Word) -> bool:
    return any(map(str.isalpha, word.text)) and not is_rtl(word.text)


def _continues_latin(word: Word) -> bool:
    return any(map(str.isalnum, word.text)) and not is_rtl(word.text)
