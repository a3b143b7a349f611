"""The number that a document gives itself."""

import re
from collections.abc import Iterator, Sequence

from scanfold.content.fields.date import Printed
from scanfold.content.fields.evidence import Candidate
from scanfold.content.fields.labels import BILLS, CITING, TITLES
from scanfold.content.fields.layout import MIXED_ALPHABETS, Cell, Sheet
from scanfold.content.fields.spelling import SQUARE, count_letters, digits_of, squeezed

LONGEST_LINE = 80  # characters; a longer line is a sentence, and speaks of another document
SHORT = 3  # characters; so short a number is often a count, a till or a table
HEAD = 0.45  # the share of a page's height in which an invoice gives its number
_SIGN = rf"[^\W_{SQUARE}]"
CODE = re.compile(
    # An authority's, as 教发〔2026〕12号 or 府字第123號, or a Korean or Taiwanese tax invoice's
    r"(?P<official>[^\W\d_]{1,12}(?:[〔\[(][0-9]{4}[〕\])]|字第)\s?[0-9]{1,12}\s?[号號]"
    r"|[0-9]{8}-[0-9a-z]{8}-[0-9a-z]{8}|^[A-Z]{2}-[0-9]{8}$)"
    r"|\b[0-9]{1,4}(?: [0-9]{2,4})+$"  # 11 2233 44
    # Letters and digits, which marks may join
    rf"|(?<!{_SIGN}){_SIGN}(?:{_SIGN}|[/_-](?={_SIGN})|(?<=[0-9])\.(?=[0-9])| [/-] (?=[0-9]{{2}}))*"
)
PREFIX = re.compile(r"(?<!\S)[A-Z]{1,3} (?=[0-9]{2}$)")  # that stands apart, as in FV 112/03
# Greek and Cyrillic capitals, and an Arabic digit, that an OCR layer may have for Latin ones
LATIN_TWINS = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧАВЕКМНОРСТХ\u0665", "ABEZHIKMNOPTYXABEKMHOPCTX0")
NO_CODE = re.compile(r"[0-9.,]+[.,][0-9]{2}|[^0-9]*|.{41,}")  # an amount, a word or a signature


def numbers_on(sheet: Sheet, dates: Sequence[Printed], kind: str | None) -> Iterator[Candidate]:
    """Yield the candidates for the number of a document of the type `kind`."""
    other_titles = TITLES - {"invoice", "receipt", kind} if kind else ()
    # Another program's OCR layer reports no doubts, but mixes alphabets where it is bad.
    is_garbled = not sheet.doubtful and MIXED_ALPHABETS.search(sheet.text)
    for cell in (cell for cell in sheet.cells if len(cell.text) <= LONGEST_LINE):
        for match in CODE.finditer(_without_dates(cell, dates)):
            start, end = _start_with_prefix(cell, match.start()), match.end()
            text, before, after = cell.text[start:end], cell.text[:start], cell.text[end:]
            if NO_CODE.fullmatch(match[0]) or re.match("[,:][0-9]|[%年月년월]", after):
                continue
            label = sheet.label(cell, start, "number", "aside", *TITLES)
            is_official = match["official"] and not after and not sheet.text.isascii()
            is_other = label.has("other", "addressee", "total", "amount", "due", *other_titles)
            is_contact = label.has("tax", "tax_id", "phone", "bank", "street")
            if is_other or is_contact or not (label.side or is_official):
                continue
            is_cited = label.has("invoice") and kind in CITING
            is_bare = label.meanings == {"number"}  # "WS#" is not the label "#"
            is_whole = label.is_whole and not (is_bare and label.unknown)
            is_label = is_whole and not is_cited
            place = cell.part(start, end)
            is_repeated = len(text) > SHORT and squeezed(sheet.text).count(squeezed(text)) > 1
            # Even a bad layer gets plain digits right, unless a till printed them.
            is_risky = is_garbled and (sheet.is_slip or not text.isdecimal())
            is_doubted = not is_repeated and (is_risky or sheet.is_doubted(place, disputed=True))
            in_latin = text.translate(LATIN_TWINS)
            yield Candidate(
                (in_latin if is_garbled and in_latin.isascii() else text).replace(" - ", "-"),
                place,
                says_number=is_label and label.has("number"),
                names_document=is_label and label.has("own", *TITLES),
                names_invoice=is_label and label.has("invoice", *CITING),
                official=is_official,
                bare_on_bill=is_bare and is_whole and kind in BILLS,
                aside=label.has("aside"),
                unknown_label=label.side and not is_whole,
                label_above=label.side in ("above", "column"),
                after_other_value=label.side == "further" or digits_of(before[-4:]),
                words_follow=count_letters(after) > SHORT and not re.search("[:#0-9]", after),
                short=len(text) <= SHORT,
                repeated=is_repeated,
                in_head=cell.middle < HEAD * sheet.height,
                later_page=sheet.number > 1,
                unproven=is_cited or is_doubted or MIXED_ALPHABETS.search(text),
            )


def _start_with_prefix(cell: Cell, start: int) -> int:
    """Return where a code begins, with the capitals before it unless those are a known word."""
    prefix = PREFIX.search(cell.text, 0, start + 2)
    if prefix and not any(it.start <= prefix.start() < it.end for it in cell.phrases):
        return prefix.start()
    return start


def _without_dates(cell: Cell, dates: Sequence[Printed]) -> str:
    """Blank out a cell's dates, but for one that is part of a longer code."""
    text = cell.text
    for start, end, *_ in (date.written for date in dates if date.cell is cell):
        if not re.search("[-_A-Z]", text[:start][-1:] + text[end:][:1]):
            text = text[:start].ljust(end) + text[end:]
    return text
