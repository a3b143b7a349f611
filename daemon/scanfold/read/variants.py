"""One character has several forms, and a search for the Japanese 金額 does not find the Chinese 金额."""

import re
from collections.abc import Sequence
from dataclasses import replace

from scanfold.read.lines import Line

CHARSETS = {"chinese_simplified": "gb2312", "chinese_traditional": "big5", "japanese": "cp932"}
HAN = re.compile("[\u4e00-\u9fff]")
KANA = re.compile("[\u3041-\u30fa]")


# Among katakana, these are the katakana that they look like.
TWINS = str.maketrans("べぺ力口工二夕卜一", "ベペカロエニタトー")
AMONG_KATAKANA = re.compile("(?<=[ァ-ー])[べぺ力口工二夕卜一](?=[ァ-ー])|[べぺ力口工二夕卜](?=ー)")


def kind_of_han(text: str) -> str:
    han = "".join(HAN.findall(text))
    if len(KANA.findall(text)) > 0.05 * len(han):
        return "japanese"
    return max(CHARSETS, key=lambda kind: len(han.encode(CHARSETS[kind], "ignore")))


def in_the_pages_forms(lines: Sequence[Line]) -> list[Line]:
    """Where a line has a single character that is foreign to its page, take the runner-up if that is at home there."""
    charset = CHARSETS[kind_of_han("".join(line.text for line in lines))]

    def settled(line: Line) -> Line:
        strangers = [
            word
            for word in line.words
            if HAN.fullmatch(word.text) and not word.text.encode(charset, "ignore")
        ]
        if (
            len(strangers) != 1
            or not (other := strangers[0].runner_up)
            or not other.encode(charset, "ignore")
        ):
            return line
        return replace(
            line,
            words=tuple(replace(w, text=other) if w is strangers[0] else w for w in line.words),
        )

    return [_with_katakana(settled(line)) for line in lines]


def _with_katakana(line: Line) -> Line:
    initials = "".join(word.text[0] for word in line.words)
    twins = {match.start() for match in AMONG_KATAKANA.finditer(initials)}
    words = (
        replace(word, text=word.text.translate(TWINS)) if at in twins else word
        for at, word in enumerate(line.words)
    )
    return replace(line, words=tuple(words))
