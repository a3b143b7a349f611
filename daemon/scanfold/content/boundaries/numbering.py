"""The page numbers that are printed on a page."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scanfold.content.fields.layout import Cell

EDGE_ROWS = 2  # a number with no label counts only within so many rows of the top or the bottom
FRACTION_ROWS = 6  # likewise for one such as "2/3" or "- 2 -"
LONGEST_LINE = 50  # characters; in a longer line, a page number stands at the start or the end
IN_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_PAGE = (
    "page|pg|seite|blatt|strana|str[aá]nka|strona|str|p[aá]gina|p[aá]g|side|sida|sivu|oldal|sayfa"
    "|страница|стр|лист|페이지|ページ|[页頁][码碼次数數]?"
)
_OF = r"\s*(?:/|of|von|ze?|de|di|sur|van|a[vf]|из)\s*(?P<of>[0-9]{1,3})"
_NUMBER = r"(?P<number>[0-9]{1,3})"
LABELLED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"共\s*(?P<of>[0-9]{{1,3}})\s*[页頁]\W*第\s*{_NUMBER}\s*[页頁]",
        rf"第\s*{_NUMBER}\s*[页頁]?\W*(?:共|/)\s*(?P<of>[0-9]{{1,3}})\s*[页頁]",
        rf"(?<![0-9共全]){_NUMBER}(?:{_OF})?\s*(?:ページ|[页頁]|쪽|페이지|枚目)(?!\w)",
        rf"(?<![^\W\d])(?:{_PAGE})(?: ?n[or])?[ :.#-]*(?P<number>[0-9]{{1,3}}|{'|'.join(IN_WORDS)})"
        rf"(?:{_OF})?(?![\w%]|[.,/][0-9])",
    )
]
MENTIONS_PAGE = re.compile(f"{_PAGE}|쪽|枚目", re.IGNORECASE)
# "Continued on page 2" and "see page 3" speak of another page. A street may end in "str. 3".
REFERS = re.compile(
    r"(?i)\b(?:on|see|to|at|from|auf|siehe|von|voir|en|na|op)\W*$|[见見共全]\s*第?$"
)
BARE = re.compile(rf"[-–—(\[ ]*(?:P\.? ?)?(?P<number>[0-9]{{1,4}})(?:{_OF})?[-–—)\] ]*")
DASHED = re.compile(r"[-–—] ?[0-9]+ ?[-–—]")


class PageNumber(NamedTuple):
    """A number that may be the page's."""

    number: int
    of: int | None  # how many pages the document says that it has
    is_plain: bool  # it has a label, dashes or a count of pages, so it is hardly anything else


def page_numbers(rows: Sequence[Sequence[Cell]]) -> list[PageNumber]:
    """Return the numbers that may be the page's. If any is plain, the others are left out."""
    found = [number for row in rows for number in _labelled(row)]
    for at, row in enumerate(rows if not found else ()):
        from_edge = min(at, len(rows) - 1 - at)
        for cell in row if from_edge < FRACTION_ROWS else ():
            match = BARE.fullmatch(cell.text)
            is_plain = bool(match and (match["of"] or DASHED.fullmatch(cell.text)))
            if match and (is_plain or from_edge < EDGE_ROWS) and match["number"][0] != "0":
                found.append(_number(match, is_plain))
    found = [it for it in found if 0 < it.number <= (it.of or it.number)]
    return [number for number in found if number.is_plain] or found


def _labelled(row: Sequence[Cell]) -> Iterator[PageNumber]:
    """Yield the numbers that have a word for "page" in their cell, or in the one before it."""
    for at, cell in enumerate(row):
        if not MENTIONS_PAGE.search(cell.text):
            continue
        text = " ".join(it.text for it in row[at : at + 4])
        match = next(filter(None, (pattern.search(text) for pattern in LABELLED)), None)
        if not match or match.start() >= len(cell.text) or REFERS.search(text[: match.start()]):
            continue
        is_at_end = match.start() == 0 or match.end() >= len(cell.text) - 1
        if is_at_end or len(cell.text) <= LONGEST_LINE:
            yield _number(match, is_plain=True)


def _number(match: re.Match[str], is_plain: bool) -> PageNumber:
    written = match["number"].casefold()
    number = IN_WORDS.index(written) + 1 if written in IN_WORDS else 0
    count = int(match["of"]) if match["of"] else None
    return PageNumber(int(written) if written.isdecimal() else number, count, is_plain)
