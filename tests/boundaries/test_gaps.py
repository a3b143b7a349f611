"""Which gaps between pages are cut, and which files get a warning."""

from itertools import accumulate

import pytest

from scanfold.content.boundaries import files
from scanfold.content.boundaries.gap import FirstDocument
from scanfold.content.boundaries.numbering import page_numbers
from scanfold.content.boundaries.rows import rows_of
from tests.boundaries.post import ENGLISH, POST
from tests.fields.papers import paper

each_language = pytest.mark.parametrize("post", POST.values(), ids=POST)


def gaps_of(document):
    pages = [(document, number + 1) for number in range(len(document))]
    return files.gaps_before(pages, lambda: None)


def cuts(document):
    return [at for at, gap in enumerate(gaps_of(document)) if gap.is_cut]


def assert_comes_apart(*documents):
    stack = paper(*(page for pages in documents for page in pages))
    assert cuts(stack) == list(accumulate(map(len, documents)))[:-1]


def first_document(*pages):
    return files.first_document(paper(*pages), lambda: None)


@each_language
def test_a_mornings_post_comes_apart_with_no_page_numbers(post):
    letter, contract = [post.letter, post.letter_end], [post.contract, post.signatures]
    assert_comes_apart(letter, [post.bill(), post.terms], contract, [post.till()], letter)


@each_language
def test_one_issuers_bills_are_told_apart_by_number_and_date(post):
    assert_comes_apart([post.bill(4711, 12)], [post.bill(4790, 26)], [post.bill(4791, 26)])


@each_language
def test_a_page_that_repeats_the_number_and_the_date_goes_on(post):
    assert_comes_apart([post.bill(), post.bill()[:-3]], [post.letter])


@each_language
def test_till_slips_of_one_shop_come_apart(post):
    assert_comes_apart([post.till(3)], [post.till(4)], [post.bill()])


@each_language
def test_a_contract_keeps_its_signatures_and_its_annex(post):
    assert_comes_apart([post.contract, post.signatures, post.annex], [post.bill()])


@each_language
def test_page_numbers_that_agree_hold_unlike_pages_together(post):
    first, second = (post.page_number.format(number, 2) for number in (1, 2))
    assert_comes_apart([[*post.letter, first], [*post.bill(), second]], [post.till()])


@each_language
def test_terms_on_the_back_of_each_sheet_do_not_interrupt_the_count(post):
    first, second = (post.page_number.format(number, 2) for number in (1, 2))
    bill = [[*post.bill(), first], post.terms, [*post.letter_end, second], post.terms]
    assert_comes_apart(bill, [post.letter])


@each_language
def test_a_letter_and_a_bill_get_a_warning_and_a_contract_none(post):
    assert first_document(post.letter, post.letter_end, post.bill()) == FirstDocument(2, 3)
    assert first_document(post.contract, post.signatures, post.annex) == FirstDocument()
    assert first_document(post.bill(), post.terms) == FirstDocument()


def test_a_bill_is_an_annex_only_if_a_cover_page_says_so():
    contract, bill = [ENGLISH.contract, ENGLISH.signatures], ENGLISH.bill()
    assert first_document(*contract, ["Exhibit B"], bill) == FirstDocument()
    assert first_document(*contract, ENGLISH.annex, bill) == FirstDocument(3, 4)


def test_blank_pages_stay_with_the_page_before_them():
    assert_comes_apart([[], ENGLISH.letter, [], ENGLISH.letter_end, [". ,"]], [ENGLISH.bill(), []])


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_page_that_lies_on_its_side_is_judged_upright(turn):
    upright, stack = paper(ENGLISH.bill()), paper(ENGLISH.letter)
    size = (842, 595) if turn != 180 else (595, 842)
    page = stack.new_page(-1, *size)
    page.show_pdf_page(page.rect, upright, rotate=turn)
    page.set_rotation(turn)
    assert gaps_of(stack) == gaps_of(paper(ENGLISH.letter, ENGLISH.bill()))


def test_a_book_gets_no_warning_and_only_its_ends_are_looked_at():
    chapters = ([f"Chapter {number}", *ENGLISH.terms[1:], "1"] for number in range(1, 60))
    looked_at = []
    found = files.first_document(paper(*chapters), lambda: looked_at.append(True))
    assert (found, len(looked_at)) == (FirstDocument(), files.FIRST_PAGES + files.LAST_PAGES)


def test_a_bill_behind_a_long_contract_is_found():
    clauses = [ENGLISH.terms[2:]] * 40
    assert first_document(ENGLISH.contract, *clauses, ENGLISH.bill()) == FirstDocument(41, 42)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Page 2 of 3", (2, 3)),
        ("Seite:\t2 von 3", (2, 3)),
        ("Page Two", (2, None)),
        ("- 2 -", (2, None)),
        ("2/3", (2, 3)),
        ("第2页，共3页", (2, 3)),
        ("共3頁 第2頁", (2, 3)),
        ("２／３ページ", (2, 3)),
        ("2쪽", (2, None)),
        ("Continued on page 2", None),
        ("共3页", None),
        ("Hauptstr. 2", None),
        ("12/3", None),
        ("3.", None),
    ],
)
def test_page_numbers_are_read_in_their_usual_forms(line, expected):
    found = page_numbers(rows_of(paper(["Some words", line])[0]).rows)
    assert [(it.number, it.of) for it in found] == ([expected] if expected else [])
