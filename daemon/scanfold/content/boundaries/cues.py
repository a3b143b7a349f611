"""What one page shows of being a document's first page, its last, or one between them."""

import datetime
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from scanfold.content.boundaries.numbering import PageNumber, page_numbers
from scanfold.content.boundaries.rows import PageRows
from scanfold.content.fields.date import Printed, own_date, printed_dates
from scanfold.content.fields.day_order import DayOrder
from scanfold.content.fields.evidence import choose
from scanfold.content.fields.identifiers import domains_in
from scanfold.content.fields.kind import types_of
from scanfold.content.fields.labels import STRAY_LETTERS, count_languages, phrases_in
from scanfold.content.fields.layout import LARGE, PRICE, TIME, WIDEST_SLIP, Cell, Sheet
from scanfold.content.fields.names import legal_form
from scanfold.content.fields.number import numbers_on
from scanfold.content.fields.parties import WEB, Parties
from scanfold.content.fields.spelling import SQUARE, count_letters, squeezed

FEWEST_LETTERS = 20  # a page with fewer is a blank back with specks, or a picture
OPENING = 0.5  # the share of a page's height in which a document says what it is
MOST_OPENING_CELLS = 70  # further ones are the rows of a table
EDGE_ROWS = 4  # that make up a letterhead or a footer
COVER_ROWS = 3  # a page with no more only announces the annex that follows it
LAST_ROWS = 14  # in which a closing or a total ends a page
SUM_ROWS = 6  # the last rows with amounts, among which the total stands
SENTENCE = 55  # letters; a longer line is running text
PROSE = 0.6  # the share of a page's letters in such lines from which it is running text
NARROW = 0.45  # the share of the sheet's width that a till slip takes at most
SPARSE = 250  # letters; a page with fewer holds only the rest of something
FULL = 0.75  # the share of a page's height that its text reaches if it may run over
WIDE_GAP = 0.2  # the share of a page's height; so much free space shows that its text has ended

# Two Chinese, Japanese or Korean letters count as a word.
WORD = re.compile(rf"(?=([{SQUARE}]{{2}}))|([^\W\d_{SQUARE}]{{4,}})")
CODE = re.compile(r"(?<![0-9.,])[0-9](?:[-/]?[0-9]){5,}(?![.,]?[0-9])")
NUMERIC_DATE = re.compile(r"[0-9]{1,4}([-/])[0-9]{1,2}\1[0-9]{1,4}")
ANNEX = re.compile(
    r"(?i)\W*(?:(?:annexe?|appendix|attachment|exhibit|schedule|enclosure|addendum|anlage|anhang"
    r"|anexo|allegato|bijlage|příloha|załącznik|приложение|chapter|kapitel|chapitre)"
    r"(?!\w| ?[0-9]+\.[0-9])|附 ?[件录錄表]|別 ?[紙添表]|付録|별 ?[첨표]|붙 ?임|부 ?록"
    r"|[第제] ?\w{1,3} ?[章장](?!\w))"
)
TERMS = re.compile(
    r"(?i)terms (?:and|&|of) \w+|conditions (?:of|g[ée]n[ée]rales)|general (?:terms|conditions)"
    r"|important (?:information|notice)|bedingungen|\bAGB\b|widerrufs|hinweise|condiciones"
    r"|condizioni|voorwaarden|podmínky|warunki|условия"
    r"|约款|約款|条款|條款|[须須]知|注意事[项項]|規約|약관|유의 ?사항"
)
CARRIED = re.compile(
    r"(?i)\bcontinued\b|\bcont'd|(?:carried|brought) forward|übertrag|fortsetzung|\(suite\)"
    r"|à reporter|pokračování|[续續][页頁表上]|[接承转轉][上下前次][页頁]|続き|次[頁葉]|계속\W*$"
)
CLAUSE = re.compile(
    r"(?i)(?:§ ?|article |section |\()?(?:[2-9]|[1-9][0-9])(?:\.[0-9]+\.?|[.)、]) ?[^\W\d]"
    r"|\([b-z]\)|§ ?[2-9]|[第제] ?(?![1一] ?[条條조])\w{1,3} ?[条條조]|[二三四五六七八九十]、"
)
SIGNED = re.compile(
    r"(?i)in witness whereof|signature|^by ?:|/s/|unterschrift|podpis|[签簽][字名章]|[盖蓋]章|署名"
    r"|記名押印|서명|\(인\)"
)
ENDED = re.compile(r"^以 ?上$|끝\.$")  # closes a Japanese or a Korean letter
MEMO = re.compile(
    r"(?i)(?:to|from|subject|re|betreff|objet|件名|主旨|수 ?신|제 ?목) ?:|수 ?신 |제 ?목 "
)

Lines = Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Cues:
    """All that the judgement of gaps knows of a page."""

    page_numbers: Sequence[PageNumber]
    opening: frozenset[str]  # the names of the evidence on how it begins
    ending: frozenset[str]  # and on how it ends
    kind: str | None  # the type that its title names
    number: str | None  # that it gives as its document's
    date: frozenset[datetime.date]  # likewise, in each order of day and month that is possible
    dates: frozenset[datetime.date]  # all in its upper half
    codes: frozenset[str]  # long numbers, such as a customer's or a telephone's
    domains: frozenset[str]
    words: frozenset[str]
    head: frozenset[str]  # the words of its first rows
    foot: frozenset[str]
    print_size: float
    line_width: float


def cues_of(page: PageRows, today: datetime.date) -> Cues | None:
    """Return the cues of a page, or None if it has next to no words."""
    cells = [cell for row in page.rows for cell in row]
    if _letters(*cells) < FEWEST_LETTERS and not any(ANNEX.match(cell.text) for cell in cells):
        return None
    rows = [row for row in page.rows if _letters(*row) >= STRAY_LETTERS] or page.rows
    text = "\n".join(cell.text for cell in cells)
    size = statistics.median(cell.size for cell in cells)
    width = max(cell.right for cell in cells) - min(cell.left for cell in cells)
    is_narrow = width < max(NARROW * page.width, WIDEST_SLIP * size)

    sheet = _opening_sheet(page, rows)
    dates = printed_dates(sheet, today)
    title = choose("type", types_of([sheet], ()))
    is_titled = title.ranked and {"title", "large_title"} & {*title.ranked[0].evidence}
    kind = title.value if is_titled else None
    order = DayOrder(sheet, (), [date.written for date in dates], None)
    date = own_date(dates, order, title.value, today)
    own_days = _days(it for it in dates if date.value in {str(day) for day in _days([it])})
    number = choose("number", numbers_on(sheet, dates, title.value))
    opening = _opening(sheet, rows, kind, size) | _true(
        dated=own_days, numbered=number.is_sure, slip=is_narrow and TIME.search(text)
    )
    codes = (code for code in CODE.findall(text) if not NUMERIC_DATE.fullmatch(code))
    return Cues(
        page_numbers=page_numbers(page.rows),
        opening=opening,
        ending=_ending(rows, page.height, opening),
        kind=kind,
        number=squeezed(number.value) if number.value else None,
        date=own_days,
        dates=_days(dates),
        codes=frozenset(map(squeezed, codes)),
        domains=frozenset(domains_in("\n".join(filter(WEB.search, text.splitlines())))),
        words=_words([cells]),
        head=_words(rows[:EDGE_ROWS]),
        foot=_words(rows[-EDGE_ROWS:]),
        print_size=size,
        line_width=width,
    )


def _opening(sheet: Sheet, rows: Lines, kind: str | None, size: float) -> frozenset[str]:
    """Return the evidence on how a page begins, given its upper half and its usual print size."""
    top = [cell for row in rows[:EDGE_ROWS] for cell in row]
    headings = [cell.text for cell in top if _letters(cell) <= SENTENCE]
    letters, parties = sum(_letters(*row) for row in rows), Parties(sheet, ())
    sentence = next((cell.text for cell in _sentences(rows[:EDGE_ROWS])), "")
    return _true(
        title=kind,
        large_print=any(it.size > LARGE * size and _letters(it) > STRAY_LETTERS for it in top),
        salutation=any(_opens_with(cell, "salutation") for cell in sheet.cells),
        addressee=parties.addressee or parties.window,
        firm_in_head=any(legal_form(cell) for cell in sheet.head if _letters(cell) < SENTENCE),
        memo_head=sum(bool(MEMO.match(cell.text)) for cell in sheet.cells) > 1,
        contract_opens=kind == "contract" and sheet.has("made_on", "contract_phrase"),
        annex=any(map(ANNEX.match, headings)),
        terms=any(map(TERMS.search, headings)),
        carried_over=any(map(CARRIED.search, headings)),
        later_clause=any(CLAUSE.match(f"{row[0].text} {row[-1].text}") for row in rows[:2]),
        signatures=not kind and any(SIGNED.search(cell.text) for cell in top),
        text_at_top=sentence,
        mid_sentence=re.match(r"[^\W\d]+,? ", sentence) and sentence[0].islower(),
        prose=_letters(*_sentences(rows)) > PROSE * letters,
        sparse=letters < SPARSE and not kind,
    )


def _opening_sheet(page: PageRows, rows: Lines) -> Sheet:
    """Return the upper half of a page, without its running text but for the first lines."""
    bottom = max(OPENING * page.height, rows[0][0].middle + OPENING * page.height / 2)
    cells = [
        cell
        for at, row in enumerate(rows)
        for cell in row
        if at == 0 or (cell.middle < bottom and (_letters(cell) <= SENTENCE or at <= EDGE_ROWS))
    ][:MOST_OPENING_CELLS]
    languages = frozenset({"en", *count_languages(cell.text for cell in cells)})
    return Sheet([replace(it, languages=languages) for it in cells], page.width, page.height, ())


def _ending(rows: Lines, height: float, opening: frozenset[str]) -> frozenset[str]:
    """Return the evidence on how a page ends."""
    middles = [row[0].middle for row in rows]
    gaps = [below - above for above, below in zip(middles, [*middles[1:], height], strict=True)]
    lower = [gap for gap, middle in zip(gaps, middles, strict=True) if middle + gap > height * FULL]
    has_room = max(lower, default=0) > WIDE_GAP * height
    sentences = _sentences(rows[-2:])
    last = [cell for row in rows[-LAST_ROWS:] for cell in row]
    short = [cell for cell in last if len(cell.text) <= SENTENCE]
    priced = [row for row in rows[-2 * LAST_ROWS :] if PRICE.search(row[-1].text)]
    runs_on = sentences and not has_room
    return _true(
        after_closing=any(_opens_with(it, "closing") or ENDED.search(it.text) for it in last),
        after_signature=any(SIGNED.search(cell.text) for cell in short),
        after_total=any(_opens_with(cell, "total") for row in priced[-SUM_ROWS:] for cell in row),
        after_room=has_room,
        after_slip="slip" in opening,
        after_annex_cover="annex" in opening and len(rows) <= COVER_ROWS,
        after_carrying=any(CARRIED.search(cell.text) for cell in short),
        after_open_sentence=runs_on and re.search(r"[^\W\d]{2}[,-]?$", sentences[-1].text),
    )


def _opens_with(cell: Cell, meaning: str) -> bool:
    phrases = phrases_in(cell.text, None)
    return bool(phrases) and phrases[0].start <= 1 and meaning in phrases[0].meanings


def _days(dates: Iterable[Printed]) -> frozenset[datetime.date]:
    return frozenset(day for date in dates for day in date.written.readings.values())


def _sentences(rows: Lines) -> list[Cell]:
    return [cell for row in rows for cell in row if _letters(cell) > SENTENCE]


def _words(rows: Lines) -> frozenset[str]:
    text = "\n".join(cell.text for row in rows for cell in row).casefold()
    return frozenset(pair or word for pair, word in WORD.findall(text))


def _letters(*cells: Cell) -> int:
    return sum(count_letters(cell.text) for cell in cells)


def _true(**evidence: object) -> frozenset[str]:
    return frozenset(name for name, holds in evidence.items() if holds)
