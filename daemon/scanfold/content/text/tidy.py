"""Joining pages into one text, with options for page markers, running headers and line breaks."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

EDGE_LINES = 2  # at the top and at the foot of a page, where headers and page numbers stand
RUNNING_SHARE = 0.4  # of the pages; left and right pages may have different headers
FULL_LINE = 0.72  # of a page's long lines; a shorter line ends its paragraph
SHORTEST_FULL = 30  # columns; a narrower line ends its paragraph on any page
CONTROL_CODES = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")  # they could steer a terminal
PAGE_NUMBER = re.compile(
    r"[-–—\s]*(?:(?:page|seite|p\.|стр\.?|第)\s*)?(?:\d{1,4}|[ivx]{1,5})"
    r"(?:\s*(?:/|of|von|sur|из)\s*\d{1,4})?\s*(?:页|頁|ページ|쪽)?[-–—\s]*",
    re.IGNORECASE,
)
LIST_ITEM = re.compile(r"(?:[-•*–·]|\(?\d{1,2}[.)]|\(?[a-z]\))\s")
UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


def as_text(
    pages: Sequence[str], *, markers: bool = True, headers: bool = True, rejoin: bool = False
) -> str:
    """Join pages into one text, without control codes.

    `markers` puts a line with its number before each page, `headers` keeps running headers and
    page numbers, and `rejoin` puts each paragraph on one line.
    """
    pages = [CONTROL_CODES.sub("", page) for page in pages]
    if not headers:
        pages = without_headers(pages)
    if rejoin:
        words = set(re.findall(r"\w+(?:-\w+)*", " ".join(pages).lower()))
        pages = [rejoined(page, words) for page in pages]
    if markers:
        pages = [f"--- page {number} ---\n{page}".rstrip() for number, page in enumerate(pages, 1)]
    return "\n\n".join(filter(None, pages)) + "\n"


def without_headers(pages: Sequence[str]) -> list[str]:
    """Drop page numbers, and the lines that recur at the top or the foot of many pages."""
    split = [page.split("\n") for page in pages]
    keys = [
        {index: _recurring_forms(lines[index], number) for index in _edge_lines(lines)}
        for number, lines in enumerate(split)
    ]
    seen = Counter(key for page in keys for key in set().union(*page.values()))
    least = max(2, RUNNING_SHARE * len(pages))
    kept = []
    for lines, edges in zip(split, keys, strict=True):
        outermost = {min(edges, default=0), max(edges, default=0)}
        running = {index for index, own in edges.items() if any(seen[key] >= least for key in own)}
        numbers = {
            index for index in outermost & edges.keys() if _is_page_number(lines[index], len(pages))
        }
        body = [line for index, line in enumerate(lines) if index not in running | numbers]
        kept.append("\n".join(body).strip())
    return kept


def _edge_lines(lines: list[str]) -> list[int]:
    """Return the indexes of a page's first and last lines that are not empty."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return filled[:EDGE_LINES] + filled[-EDGE_LINES:]


def _recurring_forms(line: str, page: int) -> set[str]:
    """Return the forms under which a line may recur on other pages.

    A header is the same on each page, but for a number that counts with the pages. A line with a
    total that differs from page to page is no header.
    """
    plain = " ".join(line.lower().split())
    numbers = re.finditer(r"\d{1,6}", plain)
    return {
        plain,
        *(f"{plain[: at.start()]}<{int(at[0]) - page}>{plain[at.end() :]}" for at in numbers),
    }


def _is_page_number(line: str, pages: int) -> bool:
    bare = line.strip()
    return bool(PAGE_NUMBER.fullmatch(bare)) and not (bare.isdecimal() and int(bare) > pages)


def rejoined(page: str, words: set[str]) -> str:
    """Undo line breaks and hyphenation in paragraphs. `words` are the document's, in lower case."""
    lines = page.split("\n")
    widths = sorted(map(_width, lines))
    full = max(SHORTEST_FULL, FULL_LINE * widths[len(widths) * 9 // 10])
    text = lines[0]
    for before, line in itertools.pairwise(lines):
        broken = re.search(r"([^\W\d]+)[-\u00ad]$", before) if line[:1].islower() else None
        if broken:  # the hyphen stays if the document has the word with one elsewhere
            compound = f"{broken[1]}-{re.split(r'[^a-zà-ÿ]', line.lower())[0]}".lower() in words
            text = (text if compound else text[:-1]) + line
        elif line[:1].isalpha() and re.search(r"[^\W\d]-$", before) and not LIST_ITEM.match(line):
            text += line
        elif (
            line
            and _width(before) >= full
            and not LIST_ITEM.match(line)
            and not re.search(r"\d-$", before)
        ):
            text += line if UNSPACED.match(before[-1]) or UNSPACED.match(line) else f" {line}"
        else:
            text += f"\n{line}"
    return text


def _width(line: str) -> int:
    """Return a line's width in columns. A CJK character takes two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)
