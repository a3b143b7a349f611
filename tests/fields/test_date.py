import pytest

from tests.fields.papers import LETTERHEAD, paper, read, value


@pytest.mark.parametrize(
    "line",
    [
        "Invoice date: 2024-03-05",
        "March 5th, 2024",
        "Date: 05-Mar-24",
        "Köln, den 5. März 2024",
        "Lyon, le 5 mars 2024",
        "Fecha: 5 de marzo de 2024",
        "Data wystawienia: 5 marca 2024",
        "Дата: 5 марта 2024 г.",
        "Kelt: 2024. március 5.",
        "Datum: 05.03.2024",
        "开票日期：2024年03月05日",
        "二〇二四年三月五日",
        "발행일: 2024년 3월 5일",
        "2024. 3. 5.",
        "令和６年３月５日",
        "発行日 R6.3.5",
        "中華民國113年3月5日",
    ],
)
def test_a_date_is_read_in_its_language(line):
    assert value("date", *LETTERHEAD, line) == "2024-03-05"


@pytest.mark.parametrize(
    "other",
    [
        "Due date: 2024-04-30",
        "Date of birth: 1970-01-30",
        "Lieferdatum: 28.02.2024",
        "お支払期限：2024年4月30日",
        "납부기한: 2024년 4월 30일",
        "2024-02-01 - 2024-02-29",
        [(72, "Delivery date"), (300, "2024-02-28")],
    ],
)
def test_another_date_is_never_the_documents(other):
    assert value("date", other) is None
    assert value("date", other, "", "", "5 March 2024") == "2024-03-05"


def test_a_value_may_stand_below_its_label():
    labels = [(72, "Due date"), (300, "Invoice date")]
    assert value("date", labels, [(72, "2024-04-30"), (300, "2024-03-05")]) == "2024-03-05"


@pytest.mark.parametrize(
    ("clue", "date"),
    [
        ("", None),
        ("Total $20.00", None),
        ("Due date: 25/04/2024", "2024-04-03"),
        ("Due date: 04/25/2024", "2024-03-04"),
        ("Springfield, IL 62701", "2024-03-04"),
        ("Leeds LS9 4AB", "2024-04-03"),
        ("Total £20.00", None),
        ("Bill to: Birch Joinery, Leeds LS9 4AB", None),
        ("Bill to: Birke GmbH, Springfield, IL 62701", None),
        ("Dates are MM/DD/YYYY", "2024-03-04"),
        ("Facture, bienvenue", "2024-04-03"),
    ],
)
def test_the_rest_of_the_document_settles_day_against_month(clue, date):
    assert value("date", "Date: 03/04/2024", clue) == date


def test_a_date_in_the_future_or_in_a_sentence_is_left_open():
    assert value("date", "Date: 2026-06-01") is None
    assert value("date", "we were glad to meet you on 5 March 2024 at the trade fair") is None


def test_a_contract_gives_its_date_in_its_first_sentence():
    lines = ["This agreement between the parties is made as of the 5th day of", "March 2024, by"]
    assert value("date", *lines) == "2024-03-05"


def test_a_field_says_where_it_stands():
    date = read(paper(["", "Date: 2024-03-05"])).fields.date
    assert (date.from_, date.page) == ("page", 1)
    assert 90 < date.box[0] < 110
    assert date.box[1] < 76 < date.box[3]


@pytest.mark.parametrize(("label", "date"), [("日期", "2024-03-05"), ("Date", None)])
def test_a_year_of_three_digits_is_taiwans(label, date):
    assert value("date", f"{label}: 113/03/05") == date


def test_a_reminder_is_not_dated_by_the_invoices_that_it_lists():
    lines = "Bremen, 05.03.2024", "", "", "Rechnungsdatum", "04.01.2024", "11.01.2024"
    assert value("date", *lines) == "2024-03-05"


def test_the_date_of_an_event_in_a_list_gives_way():
    assert value("date", "2. 일시: 2024. 4. 28.", "", "", "2024. 3. 5.") == "2024-03-05"


@pytest.mark.parametrize(
    "lines",
    [
        ["Previous bill date: 5 February 2024", "Bill date: 5 March 2024"],
        ["5 March 2024", "", "Claim 55012", "Date of loss: 4 January 2024"],
        ["Date of the meeting: 4 January 2024", "", "", "5 March 2024"],
        ["Jonas Birke", "* 04.05.1961", "", "\tLeipzig, 05.03.2024"],
        ["Datum: 05.03.2024", "zu unserer Rechnung vom 01.02.2024 fehlt uns noch Ihre Zahlung."],
        ["Payment reminder", "Invoice date: 4 January 2024", "", "\t5 March 2024"],
        ["Rechnungsdatun: 05.03.2024", "Lieferdatum: 01.03.2024", "Gesamtbetrag"],
    ],
)
def test_a_label_is_read_whole(lines):
    assert value("date", *LETTERHEAD, *lines) == "2024-03-05"


def test_a_date_of_unknown_order_is_offered_as_a_guess():
    assert read(paper(["Date: 03/04/2024", "Total $20.00"])).guesses.date.value == "2024-03-04"


def test_the_full_name_of_taiwans_era_belongs_to_the_date():
    lines = ["發文日期:中華民國109年10月5日", "依據本中心109年8月26日函"]
    assert value("date", *lines) == "2020-10-05"


def test_a_fraction_gives_no_digit_to_a_year():
    assert value("date", *LETTERHEAD, "Date: October 14, 196¼") is None


def test_a_letter_is_not_dated_by_its_first_sentence():
    opening = "We refer to the order of your purchasing office dated 5 March 2024, and thank you."
    assert value("date", "12 April 2024", "", "Dear Sirs,", opening) != "2024-03-05"


def test_a_reminder_that_is_dated_at_its_end_is_not_sure_of_its_invoices_date():
    table = ["发票号码\t开票日期", "04711000\t2024年6月18日"]
    assert value("date", "催款函", "", *table, "", "", "", "2024年9月9日") != "2024-06-18"
