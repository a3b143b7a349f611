"""Deciding each gap between two pages: does another document begin there?

The weights, in weights.yaml, of the evidence that holds for a gap add up to the logarithm of the
odds that one does. A page is compared with the one before it, with its document so far, and with
the page number of the one after it.
"""

import math
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from pathlib import Path

import yaml

from scanfold.content.boundaries.cues import Cues
from scanfold.content.boundaries.gap import Gap

WEIGHTS_FILE = Path(__file__).with_name("weights.yaml")
REMEMBERED = 6  # pages of a document with which a page is compared: its first, and the last ones
SAME_EDGE = 0.6  # the share of words in common from which two letterheads or footers are one
SAME_FORM = 0.5  # the share of all their words from which two pages are one form, filled in twice
RELATED, UNRELATED = 0.3, 0.1  # the shares of a page's words that its document has had before
OTHER_SIZE = 1.2  # the factor from which two pages differ in their print or their lines' width
SAME_WIDTH = 1.015  # and that within which they have the same margins
# What the first page of a piece of post has, and a new chapter or an annex has not.
OF_POST = frozenset(
    {"title", "salutation", "addressee", "dated", "numbered", "memo_head", "slip", "contract_opens"}
)


def judge(pages: Iterable[Cues | None]) -> Iterator[Gap]:
    """Yield the gap before each page. No document begins at the first page, or at a blank one."""
    document: list[Cues] = []
    count = 0
    for page, following in _with_following(pages):
        gap = Gap()
        if page and document:
            score = sum(weights()[name] for name in evidence(document, count, page, following))
            gap = Gap(1 / (1 + math.exp(-score)), _is_post(document, page))
        if gap.is_cut:
            document, count = [], 0
        if page:
            document, count = [*document[:1], *document[1:][2 - REMEMBERED :], page], count + 1
        yield gap


def evidence(document: Sequence[Cues], count: int, page: Cues, following: Cues | None) -> set[str]:
    """Return the evidence for the gap between a document of `count` pages and a page."""
    holds = _numbering(document, count, page, following) | _likeness(document, page)
    return {"any", *page.opening, *document[-1].ending, *(name for name in holds if holds[name])}


def _numbering(
    document: Sequence[Cues], count: int, page: Cues, following: Cues | None
) -> dict[str, object]:
    """Weigh the page numbers. Two that agree are nearly certain, but one alone may mislead."""
    own = page.page_numbers
    back, earlier = next(
        ((at, it.page_numbers) for at, it in enumerate(reversed(document), 1) if it.page_numbers),
        (0, ()),
    )
    # The pages between may be counted, or be backs that are not. So may one blank page.
    counts_on = any(
        now.number - then.number in (1, back, back + 1) and now.of == then.of
        for now in own
        for then in earlier
    )
    fits_place = any(now.number > 1 and now.number == count + 1 for now in own)
    is_first = not counts_on and any(now.number == 1 for now in own)
    is_later = any(now.is_plain and now.number > 1 for now in own) and not is_first
    next_numbers = {it.number for it in following.page_numbers} if following else set()
    return {
        "counts_on": counts_on,
        "number_fits_place": fits_place and not counts_on and not is_first,
        "later_number": is_later,
        "number_one": is_first,
        "plain_number_one": is_first and own[0].is_plain,
        "next_is_two": 2 in next_numbers and not (counts_on or is_later),
        "next_fits_place": count + 2 in next_numbers and not own,
        "after_last_page": not counts_on and any(it.of == it.number for it in earlier),
        "pages_missing": any(it.of and it.number + back <= it.of for it in earlier),
        "numbering_stops": back == 1 and not own,
    }


def _likeness(document: Sequence[Cues], page: Cues) -> dict[str, object]:
    """Weigh what tells two issuers apart, and what tells two documents of one issuer apart."""
    first, last = document[0], document[-1]
    codes = {code for it in document for code in it.codes}
    domains = {domain for it in document for domain in it.domains}
    known = _share(page.words, {word for it in document for word in it.words})
    same_head = any(_is_same_edge(page.head, it.head) for it in document)
    same_foot = any(_is_same_edge(page.foot, it.foot) for it in document)
    same_form = len(page.words & first.words) > SAME_FORM * len(page.words | first.words)
    same_issuer = same_head or same_foot or codes & page.codes or domains & page.domains
    same_number = first.number and first.number in (page.number, *page.codes)
    other_number = first.number and page.number and not same_number and page.number not in codes
    other_date = page.date and first.date and not any(page.date & it.dates for it in document)
    is_signed = any("after_signature" in it.ending for it in document)
    return {
        "same_number": same_number,
        "other_number": other_number,
        "same_date": first.date & page.date,
        "other_date": other_date,
        "same_issuer": same_issuer,
        "same_form": same_form,
        "same_form_other_values": (same_form or same_head) and (other_number or other_date),
        "issuer_without_opening": same_issuer and not page.opening & OF_POST,
        "no_opening": not page.opening & OF_POST,
        "contract_unsigned": first.kind == "contract" and not is_signed,
        "annex_of_contract": first.kind == "contract" and "annex" in page.opening - first.opening,
        "other_title": page.kind and page.kind != first.kind,
        "other_domain": domains and page.domains and not domains & page.domains,
        "other_codes": codes and page.codes and not codes & page.codes,
        "related_words": known > RELATED and not same_form,
        "unrelated_words": known < UNRELATED,
        "other_print": _ratio(page.print_size, last.print_size) > OTHER_SIZE,
        "other_width": _ratio(page.line_width, last.line_width) > OTHER_SIZE,
        "same_margins": _ratio(page.line_width, last.line_width) < SAME_WIDTH and not same_form,
    }


def _is_post(document: Sequence[Cues], page: Cues) -> bool:
    """Whether both sides of a gap begin as post does, which the parts of a book do not."""
    is_annex = "annex" in page.opening or "after_annex_cover" in document[-1].ending
    return bool(document[0].opening & OF_POST) and len(page.opening & OF_POST) > 1 and not is_annex


def _with_following(pages: Iterable[Cues | None]) -> Iterator[tuple[Cues | None, Cues | None]]:
    """Yield each page with the next one that has words."""
    waiting: list[Cues | None] = []
    for page in pages:
        if page:
            yield from ((earlier, page) for earlier in waiting)
            waiting = []
        waiting.append(page)
    yield from ((earlier, None) for earlier in waiting)


def _is_same_edge(first: Set[str], second: Set[str]) -> bool:
    return len(first & second) > max(1, SAME_EDGE * min(len(first), len(second)))


def _share(words: Set[str], among: Set[str]) -> float:
    return len(words & among) / max(1, len(words))


def _ratio(first: float, second: float) -> float:
    return max(first, second) / max(1, min(first, second))


@cache
def weights() -> dict[str, float]:
    """Return the weights. Of a pair in the file, the second is the fitted one."""
    return {name: row[-1] for name, row in yaml.safe_load(WEIGHTS_FILE.read_text("utf-8")).items()}
