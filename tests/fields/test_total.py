import pytest

from scanfold.report import DoubtfulNumber
from tests.fields.papers import SUMS, paper, read, value


@pytest.mark.parametrize(
    ("line", "amount", "currency"),
    [
        ("Total: £1,234.50", "1234.50", "GBP"),
        ("Total: $12.50", "12.50", None),
        ("Gesamtbetrag 1.234,50 EUR", "1234.50", "EUR"),
        ("Total TTC 1 234,50 €", "1234.50", "EUR"),
        ("Total CHF 1'234.50", "1234.50", "CHF"),
        ("Total incl. 20% VAT -12.50", "-12.50", None),
        ("ご請求金額 110,000円", "110000", "JPY"),
        ("价税合计（小写）¥113.00", "113.00", "CNY"),
        ([(72, "합"), (120, "계"), (300, "4,500원")], "4500", "KRW"),
    ],
)
def test_a_total_is_read_in_its_notation(line, amount, currency):
    total = read(paper([line])).fields.total
    assert (total.value, total.currency) == (amount, currency)


@pytest.mark.parametrize("line", ["Subtotal 9.00", "Total VAT 9.00", "Total items 3", "Total 0.00"])
def test_a_part_or_a_count_is_no_total(line):
    assert value("total", line) is None


def test_the_cash_handed_over_is_no_total():
    assert value("total", *SUMS, "Cash 250.00", "Change 12.00") == "238.00"


def doubting(document):
    box = document[0].search_for("238.00")[0]
    return [DoubtfulNumber(page=1, box=tuple(box), readings=("238.00",), confidence=0.5)]


def test_a_doubted_total_is_left_open():
    document = paper(SUMS[2:])
    assert read(document, doubting(document)).fields.total is None


def test_a_doubted_total_stands_if_the_sums_confirm_it():
    document = paper(SUMS)
    assert read(document, doubting(document)).fields.total.value == "238.00"


@pytest.mark.parametrize("line", ["Amount due after 30 May 250.00", "10% Tip 23.80 Total 261.80"])
def test_a_late_fee_or_a_suggested_tip_is_not_in_the_total(line):
    assert value("total", *SUMS, line) == "238.00"


def test_a_total_to_which_the_tax_is_added_is_the_net_one():
    rows = [("Total", "200.00"), ("MWST 19%", "38.00"), ("Betrag", "238.00")]
    assert value("total", *([(72, label), (400, amount)] for label, amount in rows)) == "238.00"


@pytest.mark.parametrize(("last", "total"), [("242,00", "242.00"), ("400,00", None)])
def test_a_total_below_its_label_has_to_be_the_sum_of_its_row(last, total):
    labels = [(72, "Base imponible"), (200, "IVA"), (400, "Total")]
    assert value("total", labels, [(72, "200,00"), (200, "42,00"), (400, last)]) == total


@pytest.mark.parametrize(
    ("lines", "total"),
    [
        (["Tota1\t238.00"], "238.00"),
        (["Gesamtbetraq\t238,00", "Rechnung"], "238.00"),
        (["영수증", "함계 금액\t4,500"], "4500"),
        (["Total TTC\t12€50"], "12.50"),
        (["Total TTC\t119,600 TND"], "119.600"),
        (["Subtotal\t($100.00)", "Tax\t($8.43)", "Total\t($108.43)"], "-108.43"),
        (["Total\t28.49", "Rounding\t0.01", "Total\t28.50"], "28.50"),
        (["Netto\t847,00 €", "19 % USt\t160,93 €", "Brutto\t1.007,93 €"], "1007.93"),
        (
            [
                "Zimmer\t200,00",
                "Zimmer\t212,50",
                "Kreditkarte\t-412,50",
                "Summe Belastungen\t412,50",
                "Summe Zahlungen\t-412,50",
            ],
            "412.50",
        ),
    ],
)
def test_a_total_is_found_however_it_is_printed(lines, total):
    assert value("total", *lines) == total


def test_an_open_total_is_offered_as_a_guess():
    document = paper(SUMS[2:])
    assert read(document, doubting(document)).guesses.total.value == "238.00"


@pytest.mark.parametrize(
    ("lines", "net"),
    [
        (["Total\t238.00", "Includes 19% VAT\t38.00"], "200.00"),
        (["Subtotal\t238.00", "VAT 0%\t0.00", "Total\t238.00"], "238.00"),
        (["Total\t238.00", "VAT 19%\t33.00"], None),
        (["Subtotal\t200.00", "Shipping\t38.00", "Total\t238.00"], None),
    ],
)
def test_net_and_tax_need_the_sums_or_the_rate(lines, net):
    assert value("net", *lines) == net


def test_the_tax_that_a_total_includes_is_not_the_total():
    lines = ["Cake\t20.00", "Tea\t2.00", "Total\t22.00", "Total includes GST 10%\t2.00"]
    assert value("total", *lines) == "22.00"


def test_a_total_whose_cents_are_lost_is_only_a_guess():
    found = read(paper(["Mocha\t12.99", "Total\t15", "Cash\t100", "Change\t85"]))
    assert (found.fields.total, found.guesses.total.value) == (None, "15")


def test_a_rounded_total_is_not_undone_by_the_summary_of_its_tax():
    lines = ["Bag\t80.91", "Total payable\t80.90", "Cash\t100.00", "Change\t19.10", "Total\t80.91"]
    assert value("total", *lines) == "80.90"


def test_a_tax_at_a_usual_rate_needs_no_printed_rate():
    assert value("tax", "청구서", "부가가치세\t8,800원", "청구금액\t96,800원") == "8800"


def test_no_net_amount_is_guessed_from_a_total_that_holds_other_sums():
    found = read(paper(["請求書", "繰越金額\t40,000", "消費税額\t32,000", "請求金額\t392,000"]))
    assert (found.guesses.tax.value, found.guesses.net) == ("32000", None)


def test_the_tax_of_each_item_is_no_rival_of_the_whole_tax():
    items = ["Item\tNet\tVAT", "Plywood\t744.00\t11.80", "Battens\t180.00\t3.10", "", "", ""]
    sums = ["Subtotal\t924.00", "VAT\t14.90", "Total\t938.90"]
    assert value("tax", *items, *sums) == "14.90"
