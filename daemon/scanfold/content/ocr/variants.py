"""Choosing among a character's forms: a search for Japanese 金額 does not find Chinese 金额."""

import re
from collections.abc import Sequence
from dataclasses import replace

from scanfold.content.ocr.lines import Line

CHARSETS = {"chinese_simplified": "gb2312", "chinese_traditional": "big5", "japanese": "cp932"}
HAN = re.compile("[\u4e00-\u9fff]")
KANA = re.compile("[\u3041-\u30fa]")
JAPANESE_KANA = 0.05  # kana for each Han character; a text with more is Japanese

# Hiragana and Han characters that look like katakana, and among katakana are taken for them.
TWINS = str.maketrans("べぺ力口工二夕卜一", "ベペカロエニタトー")
AMONG_KATAKANA = re.compile("(?<=[ァ-ー])[べぺ力口工二夕卜一](?=[ァ-ー])|[べぺ力口工二夕卜](?=ー)")
STARS = re.compile("[*＊大米木水]{4,}")  # no word has so many of these in a row


def kind_of_han(text: str) -> str:
    """Say whether a text is Japanese, or simplified or traditional Chinese: a key of CHARSETS."""
    han = "".join(HAN.findall(text))
    if len(KANA.findall(text)) > JAPANESE_KANA * len(han):
        return "japanese"
    return max(CHARSETS, key=lambda kind: len(han.encode(CHARSETS[kind], "ignore")))


def in_the_pages_forms(lines: Sequence[Line]) -> list[Line]:
    """Correct characters that were taken for a look-alike from another language or script."""
    charset = CHARSETS[kind_of_han("".join(line.text for line in lines))]
    return [_with_katakana(_in_charset(_with_stars(line), charset)) for line in lines]


def _with_stars(line: Line) -> Line:
    """Put asterisks in the place of a run of Han characters that look like them."""
    initials = "".join(word.text[0] for word in line.words)
    stars = {at for run in STARS.finditer(initials) for at in range(*run.span())}
    words = (
        replace(word, text="*") if at in stars and HAN.match(word.text) else word
        for at, word in enumerate(line.words)
    )
    return replace(line, words=tuple(words))


def _in_charset(line: Line, charset: str) -> Line:
    """Where just one character of a line is outside the charset, take a runner-up that is in it."""
    foreign = [
        word
        for word in line.words
        if HAN.fullmatch(word.text) and not word.text.encode(charset, "ignore")
    ]
    if len(foreign) != 1:
        return line
    other = foreign[0].runner_up
    if not other or not other.encode(charset, "ignore"):
        return line
    words = (replace(word, text=other) if word is foreign[0] else word for word in line.words)
    return replace(line, words=tuple(words))


def _with_katakana(line: Line) -> Line:
    initials = "".join(word.text[0] for word in line.words)
    twins = {match.start() for match in AMONG_KATAKANA.finditer(initials)}
    words = (
        replace(word, text=word.text.translate(TWINS)) if at in twins else word
        for at, word in enumerate(line.words)
    )
    return replace(line, words=tuple(words))
