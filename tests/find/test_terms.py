"""Which queries find which printed text, and what the snippet marks.

The index here is only the tables that `forms` reads, so these tests need no catalogue.
"""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from scanfold.catalogue.forms import quoted, wanted
from scanfold.catalogue.snippet import snippet
from scanfold.catalogue.terms import indexed_terms, readable

AMOUNTS = ["12,480.75", "12.480,75", "12 480,75", "12\u202f480.75", "12'480.75", "12480.75"]
SPELLINGS = {
    "amount": AMOUNTS,
    "whole amount": ["12,480", "12.480", "12 480", "12480"],
    "millions": ["1,212,480.75", "1 212 480,75", "12,12,480.75", "1212480,75"],
    "telephone": [
        "030 123 45 67",
        "(030) 1234-567",
        "030 / 1234567",
        "030.123.45.67",
        "0301234567",
    ],
    "from abroad": ["+81 3-1234-5678", "+81312345678", "＋８１　３ー１２３４ー５６７８"],
    "tax number": ["DE 123 456 789", "DE123456789", "DE 123.456.789"],
    "IBAN": ["DE89 3704 0044 0532 0130 00", "DE89370400440532013000", "DE89 37040044 0532013000"],
    "IBAN with letters": ["GB29 NWBK 6016 1331 9268 19", "gb29nwbk60161331926819"],
    "mixed IBAN": ["FR14 2004 1010 0505 0001 3M02 606", "FR1420041010050500013M02606"],
}


def shown(page, *query):
    """Return the snippet if a page has all the words of a query, and else None."""
    stored = readable(page)
    terms = indexed_terms(stored)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE terms USING fts5 (t, content='', tokenize='ascii')")
        database.execute("INSERT INTO terms (rowid, t) VALUES (1, ?)", [" ".join(terms)])
        database.execute("CREATE TABLE words (word)")
        database.executemany("INSERT INTO words VALUES (?)", zip(filter(str.isalpha, terms)))
        words = wanted(SimpleNamespace(sql=database.execute, text=lambda row: stored), query)
        for word in words:
            match = " OR ".join(map(quoted, word.exact + word.near))
            select = "SELECT rowid FROM terms WHERE terms MATCH ?"
            if not match or not database.execute(select, [match]).fetchall():
                return None
    return snippet(stored, words)


@pytest.mark.parametrize(
    ("page", "query", "expected"),
    [
        ("votre soci-\nété au", "société", "votre «société» au"),
        ("votre soci- \r\n  été au", "votre societe au", "«votre société au»"),
        ("ваш дого-\nвор", "договор", "ваш «договор»"),
        ("το τιμο\u2010\nλόγιο", "τιμολογιο", "το «τιμολόγιο»"),
        ("RECH\xad\nNUNG", "rechnung", "«RECHNUNG»"),
        ("Rech\xadnung", "rechnung", "«Rechnung»"),
        ("חש־\nבונית", "חשבונית", "«חשבונית»"),
        ("भा-\nरत", "भारत", "«भारत»"),
        ("增值税\n发票", "税发票", "增值«税 发票»"),
        ("and third-\nparty claims", "third-party", "and «third-party» claims"),
        ("and third-\nparty claims", "and third party claims", "«and third-party claims»"),
        ("a b c d-\ne f g h", "a b c d-e f g h", "«a b c de f g h»"),
        ("VAT-\nfree", "vat", "«VAT-free»"),
        ("из-\nза", "из-за", "«из-за»"),
        ("Baden-\nWürttemberg, Ver-\ntrag 7", "7", "Baden-Württemberg, Vertrag «7»"),
        ("soci-\nété 030 123 456", "société", "«société» 030 123 456"),
        ("pages 12-\n14", "1214", None),
    ],
)
def test_a_word_that_is_broken_at_a_lines_end(page, query, expected):
    assert shown(page, query) == expected


@pytest.mark.parametrize("spellings", SPELLINGS.values(), ids=SPELLINGS)
def test_a_number_is_found_and_marked_however_it_is_grouped(spellings):
    for printed in spellings:
        page = f"Page 1\n{printed}\nBIC 10115 Berlin"
        for asked in spellings:
            marked = shown(page, asked).partition("«")[2].partition("»")[0]
            assert marked.lstrip("(") == readable(printed).lstrip("+("), asked
            assert "«" in shown(page, *asked.split()), (printed, asked)


@pytest.mark.parametrize("spellings", SPELLINGS.values(), ids=SPELLINGS)
def test_a_number_that_is_one_digit_off_is_not_found(spellings):
    for printed in spellings:
        for asked in spellings:
            wrong = asked[:-1] + str((int(asked[-1]) + 1) % 10)
            assert (shown(printed, wrong), shown(printed, *wrong.split())) == (None, None)


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("12,480.75", "480.75"),
        ("112,480.75", "12480.75"),
        ("112 480,75", "12480.75"),
        ("12 480.75", "1248075"),
        ("1248075", "12480.75"),
        ("1,248.07", "12480.7"),
        ("030 123 45 67", "03012345"),
        ("030 123 45 67", "1234567"),
        ("0301234567", "123 45 67"),
        ("DE89 3704 0044 0532 0130 00", "DE8937040044"),
        ("DE89 3704 0044 0532 0130 00", "0532013000"),
        ("1.08345", "108345"),
        ("1.12.2023", "11.2.2023"),
        ("030 123 456 ends here", "here 030123456"),
    ],
)
def test_a_piece_of_a_number_or_another_number_with_its_digits_is_not_found(page, query):
    assert shown(page, query) is None


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("030 123 45 67 / 030 765 43 21", ["0307654321"]),
        ("030 123 45 67    10115 Berlin", ["0301234567"]),
        ("030 123 45 67 10:15", ["0301234567"]),
        ("GB29 NWBK 6016\n1331 9268 19 2023", ["GB29NWBK60161331926819"]),
        ("invoices 100,200,300", ["200"]),
        ("2 480.75", ["480.75"]),
        ("invoice 4711 of 2023", ["2023", "4711"]),
    ],
)
def test_numbers_that_stand_together_are_each_found(page, query):
    assert "«" in shown(page, *query)


@pytest.mark.parametrize("unit", ["a", "7", "ab-", "12 ", "1,234", "税", "é\0\udcff"])
def test_an_absurdly_long_query_finds_nothing_and_raises_no_error(unit):
    assert shown("A short page", "x" + unit * 60_000) is None


def test_an_absurdly_long_word_on_a_page_is_found():
    assert shown("a" * 60_000, "a" * 60_000) == f"«{'a' * 60_000}»"
