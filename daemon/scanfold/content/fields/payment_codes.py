"""What the content of an EPC, Swiss or fapiao QR code says."""

import datetime
import re
from contextlib import suppress

from scanfold.content.fields.identifiers import is_iban
from scanfold.content.fields.stated import Statement

# An EPC code names its character set by a digit.
EPC_ENCODINGS = {
    b"%d" % digit: f"iso8859-{part}" for digit, part in enumerate((1, 2, 4, 5, 7, 10, 15), 2)
}
SWISS_TAG = re.compile(r"/(\d\d)/((?:\\.|[^/\\])*)")
FAPIAO = re.compile(
    r"01,(?P<kind>\d\d),\d*,(?P<number>\d{8,20}),(?P<sum>[-\d.]*),(?P<date>\d{8})\b"
)
FAPIAO_WITH_TAX = ("31", "32")  # the fully digital kinds; the others give the amount before tax


def statement_of(content: bytes) -> Statement | None:
    """Return what a code says, or None if it is of another kind."""
    rows = content.splitlines()
    if rows[:1] == [b"BCD"] and len(rows) > 2:
        return _epc(_numbered(rows, EPC_ENCODINGS.get(rows[2], "utf-8")))
    if rows[:1] == [b"SPC"]:
        return _swiss(_numbered(rows, "utf-8"))
    fapiao = FAPIAO.match(content.decode("ascii", "replace"))
    if not fapiao:
        return None
    total = fapiao["sum"] if fapiao["kind"] in FAPIAO_WITH_TAX else ""
    kind = "credit_note" if fapiao["sum"].startswith("-") else "invoice"
    return Statement(fapiao["date"], "", fapiao["number"], total, kind, currency="CNY")


def _numbered(rows: list[bytes], encoding: str) -> dict[int, str]:
    """Number the lines from 1, as the standards do."""
    return {at: row.decode(encoding, "replace").strip() for at, row in enumerate(rows, 1)}


def _epc(lines: dict[int, str]) -> Statement | None:
    if not is_iban(lines.get(7, "")):
        return None
    money = lines.get(8, "")
    return Statement(sender=lines[6], total=_payable(money[3:]), currency=money[:3], iban=lines[7])


def _swiss(lines: dict[int, str]) -> Statement | None:
    if 20 not in lines or not is_iban(lines[4]):
        return None
    billing = lines.get(32, "")
    tags = dict(SWISS_TAG.findall(billing)) if billing.startswith("//S1/") else {}
    return Statement(
        date="20" + tags.get("11", ""),
        sender=lines[6],
        number=re.sub(r"\\(.)", r"\1", tags.get("10", "")),
        total=_payable(lines[19]),
        currency=lines[20],
        iban=lines[4],
        due=_swiss_due(tags),
    )


def _swiss_due(tags: dict[str, str]) -> str:
    """Tag 40 lists discounts and their days, as "2:10;0:30". The term is that with no discount."""
    term = re.search(r"(?:^|;)0:([0-9]{1,3})$", tags.get("40", ""))
    with suppress(ValueError):
        if term:
            issued = datetime.date.fromisoformat("20" + tags.get("11", ""))
            return f"{issued + datetime.timedelta(days=int(term[1])):%Y%m%d}"
    return ""


def _payable(amount: str) -> str:
    """An amount of zero marks a notice, or leaves the sum to the payer."""
    return amount if amount.strip("0.") else ""
