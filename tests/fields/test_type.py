import pytest

from tests.fields.papers import LETTERHEAD, SUMS, value, values

# A credit note's title, a reminder's title, and the labels of an invoice's number and of a total
LANGUAGES = {
    "en": ("Credit note", "Payment reminder", "Invoice no", "Total"),
    "de": ("Gutschrift", "2. Mahnung", "Rechnungsnummer", "Gesamtbetrag"),
    "fr": ("Avoir", "Lettre de relance", "Facture n°", "Total TTC"),
    "es": ("Factura rectificativa", "Recordatorio de pago", "Factura n°", "Importe total"),
    "it": ("Nota di credito", "Sollecito di pagamento", "Numero fattura", "Totale"),
    "pt": ("Nota de crédito", "Lembrete de pagamento", "Número da fatura", "Valor total"),
    "nl": ("Creditnota", "Betalingsherinnering", "Factuurnummer", "Totaal"),
    "pl": ("Nota kredytowa", "Wezwanie do zapłaty", "Faktura nr", "Razem"),
    "cs": ("Dobropis", "Upomínka", "Číslo faktury", "Celkem"),
    "hr": ("Knjižno odobrenje", "Opomena", "Broj računa", "Ukupno"),
    "hu": ("Jóváíró számla", "Fizetési felszólítás", "Számla sorszáma", "Összesen"),
    "sv": ("Kreditfaktura", "Påminnelse", "Fakturanummer", "Totalt"),
    "fi": ("Hyvityslasku", "Maksumuistutus", "Laskun numero", "Yhteensä"),
    "tr": ("İade faturası", "Ödeme hatırlatması", "Fatura no", "Genel toplam"),
    "ru": ("Кредит-нота", "Напоминание об оплате", "Счет №", "Итого"),
    "ro": ("Factura storno", "Somație de plată", "Factura nr", "Total de plată"),
    "el": ("Πιστωτικό τιμολόγιο", "Υπενθύμιση πληρωμής", "Αριθμός τιμολογίου", "Σύνολο"),
    "bg": ("Кредитно известие", "Напомняне за плащане", "Фактура №", "Общо"),
    "lt": ("Kreditinė sąskaita", "Priminimas", "Sąskaita faktūra nr", "Iš viso"),
    "ms": ("Nota kredit", "Peringatan pembayaran", "Invois no", "Jumlah"),
    "zh": ("红字发票", "催款通知书", "发票号码", "价税合计"),
    "ja": ("適格返還請求書", "督促状", "請求書番号", "合計金額"),
    "ko": ("대변전표", "독촉장", "청구서번호", "합계금액"),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_credit_note_is_negative_and_a_reminder_is_no_invoice(language):
    credit_note, reminder, number, total = LANGUAGES[language]
    body = "", f"{number}: 4711", "", f"{total}\t238.00"
    assert values(credit_note, *body) == {"type": "credit_note", "total": "-238.00"}
    assert values(reminder, *body) == {"type": "reminder", "total": "238.00"}
    assert values(*body) == {"type": "invoice", "number": "4711", "total": "238.00"}


def test_a_credit_notes_net_and_tax_are_negative_too():
    found = values("Credit note", *SUMS)
    assert (found["net"], found["tax"], found["total"]) == ("-200.00", "-38.00", "-238.00")


def test_an_invoice_over_a_negative_sum_is_a_credit_note():
    found = values("수정세금계산서", "", "합계금액\t-110,000")
    assert found == {"type": "credit_note", "total": "-110000"}


@pytest.mark.parametrize(
    "line", ["Gutschrift\t-10,00", "Bei Mahnung berechnen wir 5,00 EUR", "Credit note no:"]
)
def test_an_invoice_that_speaks_of_a_credit_or_a_reminder_stays_one(line):
    found = values("Rechnung", "Rechnungsnummer: 4711", "", line, "Gesamtbetrag\t238,00")
    assert (found["type"], found["total"]) == ("invoice", "238.00")


def test_a_total_is_not_sure_while_it_may_be_a_credit_notes():
    assert value("total", "Invoice", "Credit note", *SUMS) is None


def test_a_reminder_with_no_title_is_no_invoice():
    lines = "Invoice no: 4711", "This invoice is overdue. If you have already paid, thank you."
    assert value("type", *lines, "Total\t238.00") in ("reminder", None)


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        (["Dear Ms Rowan,", "We enclose the agreement.", "Yours sincerely"], "letter"),
        (["RENTAL AGREEMENT", "This agreement is made by and between"], "contract"),
        (["Kontoauszug", "Alter Saldo\t10,00", "Neuer Saldo\t20,00"], "statement"),
        (["Application form", "Please print", "First name"], "form"),
        (["05.03.2024 10:15", "Soup 4.50", "Total 4.50", "Cash 5.00", "Change 0.50"], "receipt"),
        (["Quotation", *SUMS], None),
        (["Pro forma invoice", *SUMS], None),
        (["PLEASE CONTACT"], None),
        (["Notes from Tuesday"], None),
    ],
)
def test_other_documents_have_their_types(lines, kind):
    assert value("type", *LETTERHEAD, *lines) == kind


@pytest.mark.parametrize(
    ("title", "kind"), [("2024年5月对账单", "statement"), ("2024년 5월 이용요금 청구서", "invoice")]
)
def test_a_title_may_begin_with_its_month(title, kind):
    assert value("type", title) == kind


def test_the_minus_of_a_final_total_counts_although_a_way_to_pay_stands_in_its_label():
    assert value("total", "세금계산서", "합계금액 현금\t-462,000") == "-462000"


@pytest.mark.parametrize(
    "lines",
    [
        ["제목 : 미수금 납부 독촉의 건", "", "청구서 번호\t미납금액", "DM-4711\t1,342,000원"],
        ["Objet : relance pour facture impayée", "Madame, Monsieur,"],
    ],
)
def test_a_subject_line_is_a_reminders_title(lines):
    assert value("type", *lines) == "reminder"
