"""The plan accounts for every page, whatever the stack."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scanfold.config import Pages
from scanfold.content.results import SheetKind
from scanfold.model import EarlierResult, PartKind
from scanfold.report import ReviewCode
from scanfold.steps.planning import collated, matched, pages_of, split

# A stack is spelt with a sign for each page: these, `c` for content and `_` for a blank.
SHEETS = {
    "|": SheetKind.SEPARATOR,
    "m": SheetKind.MARKED,
    "w": SheetKind.WRITTEN_ON,
    "?": SheetKind.UNDECODED,
}
STACKS = st.text("c_|mw?", min_size=1, max_size=10)
SETTINGS = st.builds(Pages, drop_blank=st.booleans(), split_every=st.none() | st.integers(1, 3))
quickly = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def parts_of(signs, options, pages=None):
    facts = dict(zip(pages or pages_of(f"v{len(signs)}", len(signs)), signs, strict=True))
    sheets = {page: SHEETS[sign] for page, sign in facts.items() if sign in SHEETS}
    blanks = {page for page, sign in facts.items() if sign == "_"}
    return split(list(facts), sheets, blanks, options)


def numbers(part):
    return [page.page for page in part.pages]


def listed(parts):
    return [page for part in parts for page in (*part.pages, *(one.page for one in part.removed))]


@quickly
@given(STACKS, SETTINGS)
def test_each_page_stands_once_and_in_order_and_no_content_is_removed(signs, options):
    parts = parts_of(signs, options)
    assert sorted(page.page for page in listed(parts)) == list(range(1, len(signs) + 1))
    kept = [number for part in parts for number in numbers(part)]
    assert kept == sorted(kept)
    assert all(part.pages for part in parts)
    assert len({part.id for part in parts}) == len(parts)
    for removal in (one for part in parts for one in part.removed):
        at = removal.page.page - 1
        assert signs[at] == {"blank": "_", "separator": "|"}[removal.why]
        assert removal.why == "separator" or options.drop_blank or signs[:at].endswith(("|", "w"))


@quickly
@given(STACKS, SETTINGS)
def test_no_part_reaches_over_a_separator_or_past_the_count(signs, options):
    for part in parts_of(signs, options):
        codes = [concern.code for concern in part.concerns]
        spanned = signs[numbers(part)[0] - 1 : numbers(part)[-1]]
        if codes == [ReviewCode.ALL_BLANK]:
            assert spanned == signs
            assert set(signs) <= set("_|")
        else:
            spanned = re.sub("^w[w|_]?", "", spanned)  # a sheet with a note, and its back
            assert "|" not in spanned
            assert len(spanned) <= (options.split_every or len(signs))
            assert codes == [ReviewCode.SEPARATOR_UNREAD] * spanned.count("?")


@quickly
@given(STACKS, SETTINGS)
def test_each_front_is_followed_by_its_own_back(signs, options):
    count = len(signs)
    fronts, backs = pages_of("fronts", count), pages_of("backs", count)
    pages = collated(fronts, backs)
    assert (pages[::2], pages[1::2]) == (fronts, backs[::-1])
    parts = parts_of(signs * 2, options, pages)
    assert sorted(map(pages.index, listed(parts))) == list(range(2 * count))


@quickly
@given(st.lists(st.text("c_|mw", min_size=1, max_size=3), min_size=2, max_size=4), SETTINGS)
def test_the_reports_of_a_growing_stack_list_each_page_once(batches, options):
    signs = batches[0]
    out = planned = parts_of(signs, options)
    for batch in batches[1:]:
        signs += batch
        fresh = parts_of(signs, options)
        planned = matched(fresh, [EarlierResult(None, part, is_sound=True) for part in planned])
        assert sorted(one.replaces for one in planned if one.replaces is not None) == list(
            range(len(out))
        )
        assert all(part.kind is PartKind.ALREADY_OUT for part in planned[: len(out) - 1])
        out = [
            out[part.replaces] if part.kind is PartKind.ALREADY_OUT else part for part in planned
        ]
        assert list(map(numbers, out)) == list(map(numbers, fresh))
        for parts in (out, planned):
            assert sorted(page.page for page in listed(parts)) == list(range(1, len(signs) + 1))


@pytest.mark.parametrize(
    ("signs", "options", "expected"),
    [
        ("c|_c_", {}, [[1], [4, 5]]),
        ("|c|||c|", {}, [[2], [6]]),
        ("cmc", {}, [[1], [2, 3]]),
        ("cmmc", {}, [[1], [2], [3, 4]]),
        ("cw|c", {}, [[1], [2, 4]]),
        ("cwwcc", {"split_every": 2}, [[1], [2, 3, 4, 5]]),
        ("c||_ccc", {"split_every": 2}, [[1], [4, 5], [6, 7]]),
        ("c?c", {}, [[1, 2, 3]]),
        ("c|_ccc", {"split_every": 2}, [[1], [4, 5], [6]]),
        ("c___cc", {"split_every": 2, "drop_blank": True}, [[1], [5, 6]]),
    ],
)
def test_where_a_stack_is_cut(signs, options, expected):
    assert list(map(numbers, parts_of(signs, Pages(**options)))) == expected
