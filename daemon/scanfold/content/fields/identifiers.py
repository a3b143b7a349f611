"""What is stable on a sender's paper: its tax number, IBAN, domain and telephone number."""

import re
from collections.abc import Iterable, Iterator

from scanfold.content.fields.evidence import Candidate
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.spelling import digits_of

PHONE_DIGITS = 8  # a number's last digits, which are the same with and without its dialling code
MOST_IBANS = 20  # cells of a page, from the end, in which one is sought
IBAN_START = re.compile(r"(?:\b|IBAN)[A-Z]{2} ?[0-9O]{2}")
IBAN_LENGTHS = range(15, 35)
IBAN = re.compile(r"(?<![A-Z0-9])(?=([A-Z]{2} ?[0-9O]{2}(?: {0,2}[A-Za-z0-9]){11,30}))")
AS_DIGITS = str.maketrans("OoIl", "0011")
DOMAIN = re.compile(
    r"(?:\b([\w.-]+@)|www\. ?|//|\b(?=[\w-]{4,}\.com\b))(?:[\w-]+\.)*?"
    r"([\w-]{2,}\.(?:(?:com?|or|ne|ac|go|gov|org)\.[a-z]{2}|[a-z]{2,7}))\b(?!\.\w)"
)
PUBLIC_HOST = re.compile(  # many senders have an address or a page at these
    r"(gmail|google(mail)?|hotmail|outlook|live|yahoo|aol|icloud|gmx|web|t-online|orange|seznam|qq"
    r"|163|126|naver|daum|hanmail|facebook|instagram|twitter|youtube|linkedin|paypal)\."
)
LONG_NUMBER = re.compile(r"(?<![0-9])[0-9](?:[ ./)-]{0,2}[0-9]|[A-Z]{1,4}[0-9]){6,19}")
NO_IDENTIFIER = re.compile(r"^[0-9]+[.,][0-9]{2}$|^[0-9]{1,4}([./-])[0-9]{1,2}\1[0-9]{2,4}\b")
AMERICAN_PHONE = re.compile(r"[2-9][0-9]{2}[). -]+[0-9]{3}[.-][0-9]{4}")


def domains_in(text: str) -> list[str]:
    """Return the domains in a text. For a public mail service, return the whole address."""
    return [
        mailbox + domain if PUBLIC_HOST.match(domain) else domain
        for mailbox, domain in DOMAIN.findall(text.lower())
        if mailbox or not PUBLIC_HOST.match(domain)
    ]


def is_iban(text: str) -> bool:
    """Whether a text is an IBAN of the right form for its country, with the right check digits."""
    from stdnum import iban

    return bool(iban.is_valid(text, check_country=False))


def ibans_in(sheet: Sheet, cells: Iterable[Cell]) -> Iterator[Candidate]:
    """Yield the IBANs that begin in some cells. Wide gaps between its groups may cut one up."""
    for cell in [cell for cell in cells if IBAN_START.search(cell.text)][-MOST_IBANS:]:
        left, right = sheet.row(cell)
        for match in IBAN.finditer(
            " ".join(it.text for it in (cell, *right)).replace("IBAN", "....")
        ):
            signs = match[1].replace(" ", "").upper() if match.start() < len(cell.text) else ""
            readings = dict.fromkeys((signs, signs[:2] + signs[2:].translate(AS_DIGITS)))
            tried = (text[:length] for text in readings for length in IBAN_LENGTHS if text)
            if iban := next(filter(is_iban, tried), None):
                near = cell, *left[-1:], *sheet.column(cell, -1)
                yield Candidate(iban, cell, is_debited=any(line.has("debit") for line in near))


def identifiers_in(sheet: Sheet, cells: Iterable[Cell]) -> Iterator[str]:
    """Yield the tax numbers, telephone numbers and domains in some cells of a page."""
    for cell in (cell for cell in cells if "powered by" not in cell.text.lower()):
        yield from (f"domain:{domain}" for domain in domains_in(cell.text))
        for match in LONG_NUMBER.finditer(cell.text):
            label = sheet.label(cell, match.start(), "tax_id", "tax", "phone")
            if label.has("other", "addressee") or NO_IDENTIFIER.search(match[0]):
                continue
            if label.has("phone") or AMERICAN_PHONE.fullmatch(match[0]):
                yield f"phone:{digits_of(match[0])[-PHONE_DIGITS:]}"
            elif label.side == "beside" and (label.has("tax_id") or label.is_whole):
                yield f"tax:{digits_of(match[0])}"
