"""The piece of a page that a search result shows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scanfold.catalogue.forms import Wanted
from scanfold.catalogue.terms import BREAK, placed_readings, terms

BEFORE, AFTER = 40, 70  # characters around the first match
LONGEST_CUT = 15  # characters that are left out at the start, so that it begins with a whole word


class Match(NamedTuple):
    """Where a word of the query stands in a page."""

    start: int
    end: int
    keeps_hyphen: bool  # a word that is broken at a line's end was matched as two words


def snippet(text: str, words: Sequence[Wanted]) -> str:
    """Return the stored text around the first match, on one line, with each match in «marks»."""
    ordered = list(matches(text, words))
    ordered.sort(key=lambda match: (match.start, -match.end, not match.keeps_hyphen))
    first = ordered[0] if ordered else Match(0, 0, False)
    at, end = max(0, first.start - BEFORE), first.end + AFTER
    if at and (space := re.search(r"\s", text[at : min(at + LONGEST_CUT, first.start)])):
        at += space.end()
    marked = "…" if at else ""
    for match in ordered:
        if at <= match.start and match.end <= end:
            found = text[match.start : match.end].replace(BREAK, "-" if match.keeps_hyphen else "")
            marked += f"{text[at : match.start]}«{found}»"
            at = match.end
    marked += text[at:end] + ("…" if end < len(text) else "")
    return re.sub(f".?{BREAK}.?", _unbroken, marked).replace("\n", " ")


def _unbroken(around_break: re.Match[str]) -> str:
    """Join a broken word, but keep the hyphen where a capital follows a small letter."""
    before, _, after = around_break[0].partition(BREAK)
    return f"{before}-{after}" if before.islower() and after.isupper() else before + after


def matches(text: str, words: Sequence[Wanted]) -> Iterator[Match]:
    """Yield each place in a stored text at which one of the words stands."""
    by_first_term = defaultdict(list)
    for word in words:
        for phrase in (*word.exact, *word.near):
            by_first_term[phrase[0]].append(phrase)
    for reading in placed_readings(text):
        for at, first in enumerate(reading):
            for phrase in by_first_term.get(first.term, ()):
                following = reading[at : at + len(phrase)]
                if tuple(placed.term for placed in following) == phrase:
                    start, end = first.start, following[-1].end
                    yield Match(start, end, keeps_hyphen=tuple(terms(text[start:end])) != phrase)
