"""Born-digital invoices of a few made-up senders, and the commands that act on them."""

from pathlib import Path

from scanfold.cli import invoices
from tests.find.commands import printed
from tests.support.making import text_pdf

OLD_IBAN, NEW_IBAN = "DE89370400440532013000", "DE02120300000000202051"
HEADS = {
    "quay": "Quayside Paper Ltd\nVAT no: GB123456782\nTel: 020 7946 0958\nwww.quayside-paper.com",
    "alder": "Alder Tools Ltd\nVAT no: GB987654353\nTel: 0161 496 0123\nwww.alder-tools.com",
}


def invoice(number="QP-1", total="418.65", by="quay", iban=OLD_IBAN, more="", **changes):
    title, date = changes.get("title", "Invoice"), changes.get("date", "21 December 2026")
    return text_pdf(
        f"{HEADS[by]}\n\n{title}\n\n{title} number: {number}\n{title} date: {date}\n\n"
        f"Envelopes {more}\n\nTotal: {changes.get('currency', 'EUR')} {total}\n\nIBAN: {iban}"
    )


def correct(office, path, **typed):
    """Correct while no daemon runs, and return the document's new path."""
    office.close()
    _, text = printed(invoices.correct, office.config, Path(path), typed)
    office.restart()
    return Path(text.rstrip("\n"))


def field(delivery, name):
    found = delivery.report["fields"][name]
    return found and (found["value"], found["from"])
