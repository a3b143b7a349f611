"""The names of the months in European languages."""

from functools import cache
from pathlib import Path

from scanfold.content.fields.spelling import plain


def months_named(word: str) -> frozenset[int]:
    """Return the months that a word may name: listopad is November in Prague, October in Zagreb."""
    return _months_by_name().get(plain(word), frozenset())


@cache
def _months_by_name() -> dict[str, frozenset[int]]:
    _comment, *paragraphs = Path(__file__).with_name("months.txt").read_text("utf-8").split("\n\n")
    found: dict[str, frozenset[int]] = {}
    for month, names in enumerate(paragraphs, 1):
        for name in names.split():
            found[name] = found.get(name, frozenset()) | {month}
    return found
