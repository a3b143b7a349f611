"""The piece of a page that a hit shows."""

from collections import defaultdict
from collections.abc import Sequence

from scanfold.catalogue.forms import Wanted
from scanfold.catalogue.terms import placed_terms

BEFORE, AFTER = 40, 70  # characters around the first match


def snippet(text: str, words: Sequence[Wanted]) -> str:
    """Return the text around the first match, with each match in «marks»."""
    spans = _matches(text, words)
    first_start, first_end = min(spans, default=(0, 0))
    at, end = max(0, first_start - BEFORE), first_end + AFTER
    marked = "…" if at else ""
    for start, stop in sorted(spans):
        if at <= start and stop <= end:
            marked += f"{text[at:start]}«{text[start:stop]}»"
            at = stop
    return marked + text[at:end] + ("…" if end < len(text) else "")


def _matches(text: str, words: Sequence[Wanted]) -> list[tuple[int, int]]:
    by_first_term = defaultdict(list)
    for word in words:
        for phrase in (*word.exact, *word.near):
            by_first_term[phrase[0]].append(phrase)
    placed = list(placed_terms(text))
    spans = []
    for at, first in enumerate(placed):
        for phrase in by_first_term.get(first.term, ()):
            following = placed[at : at + len(phrase)]
            if tuple(one.term for one in following) == phrase:
                spans.append((first.start, following[-1].end))
    return spans
