import pytest

from scanfold.content.fields.extract import extract
from scanfold.report import Kind, Page, PageOcr
from tests.fields.papers import LETTERHEAD, TODAY, paper, read, value

CUSTOMER = ["Birch Joinery GmbH", "Hauptweg 4", "12345 Beispielstadt"]


def test_the_letterhead_names_the_sender():
    assert value("sender", *LETTERHEAD, "", *CUSTOMER) == "Alder Tools Ltd"


@pytest.mark.parametrize(
    ("lines", "sender"),
    [
        (["Bill to:", *CUSTOMER], None),
        (["Invoice", "", "", *CUSTOMER, [(450, "Page 1")]], None),
        (["Bill to:", *CUSTOMER, "", "", "From: Alder Tools"], "Alder Tools"),
        (["請求書", "株式会社白樺 御中", [(380, "青葉工業株式会社")]], "青葉工業株式会社"),
        (["請求書", [(72, "株式会社白樺"), (220, "御中")]], None),
        (["청구서", "(주)자작나무 귀하", [(380, "주식회사 오리나무")]], "주식회사 오리나무"),
        (["购买方：白桦有限公司", "", "", "销售方：青叶有限公司"], "青叶有限公司"),
        (
            [
                [(40, "购买方"), (90, "名称：白桦有限公司")],
                *[""] * 12,
                [(40, "销售方"), (90, "名称：青叶有限公司")],
            ],
            "青叶有限公司",
        ),
        (
            [
                [(40, "공급받는자"), (300, "공급자")],
                [(40, "상호"), (90, "자작나무"), (300, "상호"), (350, "오리나무")],
            ],
            "오리나무",
        ),
    ],
)
def test_the_addressee_is_never_the_sender(lines, sender):
    assert value("sender", *lines) == sender


def test_a_form_may_name_its_parties_down_the_side():
    names = [(40, "购"), (55, "名称：白桦有限公司"), (300, "销"), (315, "名称：青叶有限公司")]
    rest = [(40, "买"), (300, "售")], [(40, "方"), (300, "方")]
    assert value("sender", names, *rest) == "青叶有限公司"
    assert value("sender", [names[1], names[3]]) is None


def test_an_own_name_or_number_is_never_the_sender():
    assert value("sender", *LETTERHEAD, own_names=["alder tools"]) is None
    assert value("sender", "Alder Ltd", "VAT no GB 123 456", own_names=["GB123456"]) is None


def test_a_headline_is_no_sender():
    assert value("sender", "Notes From Tuesday", "we agreed to meet again") is None


def test_a_rule_comes_before_the_page_however_its_sign_is_spaced():
    document = paper([*LETTERHEAD, "VAT no GB 123 456 789"])
    sender = read(document, senders={"Alder": ["alder.example", "gb123456789"]}).fields.sender
    assert (sender.value, sender.from_) == ("Alder", "rule")


@pytest.mark.parametrize(
    "senders", [{"A": ["Mil"]}, {"A": ["", "..."]}, {"A": ["Mill Lane"], "B": ["Exampleton"]}]
)
def test_a_rule_needs_whole_words_and_no_equal_rival(senders):
    assert value("sender", *LETTERHEAD, senders=senders) == "Alder Tools Ltd"


def test_a_rule_does_not_match_the_addressee():
    assert value("sender", "Bill to:", *CUSTOMER, senders={"Birch": ["Birch Joinery"]}) is None


@pytest.mark.parametrize(
    ("lines", "sender"),
    [
        (["14 Orchard Close", "Bath BA1 2AB", "Tel 01225 000000"], None),
        (["P.O. Box 53009", "Boulder, CO 80321", "Dear Ann,"], None),
        (["Received 16 December 1996; revised 3 March 1997", "Accepted 1998"], None),
        (["12 Mill Road", "Green Park", "41150 Exampleton"], None),
        (["Dear Ann,", *[""] * 12, "Sincerely,", "", "Alder Tools Ltd"], "Alder Tools Ltd"),
        (["白桦有限公司：", *[""] * 12, "青叶有限公司", "2024年3月5日"], "青叶有限公司"),
    ],
)
def test_a_sender_without_a_letterhead(lines, sender):
    assert value("sender", *lines) == sender


def test_the_small_line_above_the_address_names_the_sender():
    document = paper(["Rechnung", *[""] * 9, *CUSTOMER])
    document[0].insert_text((72, 205), "Jana Vogel, Birkenweg 8, 04109 Leipzig", fontsize=7)
    assert read(document).fields.sender.value == "Jana Vogel"


@pytest.mark.parametrize(
    "lines",
    [
        ["Sparkasse Leipzig", "IBAN DE89 3704 0044 0532 0130 00"],
        ["Bankverbindung: Sparkasse Leipzig, IBAN DE89 3704 0044 0532 0130 00"],
        ["Kontoauszug", "Alter Saldo\t10,00", "05.03.2024\tSparkasse Leipzig\t-5,00"],
    ],
)
def test_a_rule_matches_neither_the_payees_bank_nor_an_entry_of_a_statement(lines):
    senders = {"Sparkasse": ["Sparkasse Leipzig"]}
    assert value("sender", *LETTERHEAD, *[""] * 12, *lines, senders=senders) == "Alder Tools Ltd"
    assert value("sender", "Sparkasse Leipzig", *[""] * 12, *lines, senders=senders) == "Sparkasse"


def test_a_rule_matches_an_account_in_the_footer():
    footer = "Sparkasse Leipzig, IBAN DE89 3704 0044 0532 0130 00"
    senders = {"Alder": ["DE89370400440532013000"]}
    assert value("sender", *LETTERHEAD, *[""] * 12, footer, senders=senders) == "Alder"


@pytest.mark.parametrize(
    ("head", "name"),
    [
        (["Relais Total Oulmes", "Autoroute du Sud", "15000 Exemple"], "Relais Total Oulmes"),
        (["Mr. Noodle", "3 Mill Lane"], "Mr. Noodle"),
        (["tan wei", "ALDER ENTERPRISE", "(JM0123456)", "3 Mill Lane"], "ALDER ENTERPRISE"),
    ],
)
def test_a_receipt_is_headed_by_its_shop(head, name):
    assert value("sender", *head, "05.03.2024 12:30", "Total 9.00", "Carte bancaire 9.00") == name


def test_a_company_in_a_chinese_sentence_is_no_name():
    lines = ["充值凭证", "2024-03-05 12:30", "金额 20.00", "您可向青禾公司索取发票"]
    assert value("sender", *lines) is None


def test_the_firm_on_a_form_is_not_sure_to_be_its_sender():
    assert value("sender", *LETTERHEAD, "APPLICATION FORM", "Please print", "First name") is None


def test_a_name_with_a_word_that_ocr_doubted_is_only_a_guess():
    document = paper(LETTERHEAD)
    box = tuple(document[0].search_for("Tools")[0])
    ocr = PageOcr(script="latin", words=9, confidence=0.9, doubtful_words=(box,))
    page = Page(number=1, kind=Kind.SCAN, needs_ocr=True, reason="", ocr=ocr)
    found = extract(document, (), {}, (), TODAY, read=[page])
    assert (found.fields.sender, found.guesses.sender.value) == (None, "Alder Tools Ltd")


def test_a_speck_after_a_name_is_no_part_of_it():
    assert value("sender", "Alder Bakery ¢", "NO. 3, Exampleton", "12:30") == "Alder Bakery"


@pytest.mark.parametrize(
    ("head", "sender"), [("Alder Water Services", "Alder Water Services"), ("Next Steps", None)]
)
def test_large_print_at_the_head_speaks_for_a_business_and_not_for_a_headline(head, sender):
    document = paper(
        ["", "", "", "", "", "", "", "", "Your account is overdue.", "Please pay.", "1"]
    )
    document[0].insert_text((72, 60), head, fontsize=20)
    found = read(document).fields.sender
    assert (found and found.value) == sender


def test_the_customers_own_tax_number_does_not_make_its_address_a_letterhead():
    assert value("sender", "Rechnung", "", "", *CUSTOMER, "Ihre UID: ATU12345678") is None


def test_a_japanese_name_ends_before_its_postcode():
    lines = ["請求書", "株式会社白樺 御中", [(250, "青葉工業株式会社 〒108-0075 東京都港区")]]
    assert value("sender", *lines) == "青葉工業株式会社"


def test_the_name_of_a_firms_head_is_no_part_of_the_firms():
    lines = ["청구서", "(주)자작나무 귀하", [(300, "(주)오리나무 대표이사 김민수")]]
    assert value("sender", *lines) == "(주)오리나무"
