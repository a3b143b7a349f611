"""The texts that the desk's code chooses among. The templates hold the others."""

import datetime
from decimal import Decimal

from babel import dates

from scanfold.tools.edit import Refusal
from scanfold.translations import marked
from scanfold.types import Language

NO_KEY = marked("To open the desk, open the file Open.html in the folder desk on the share.")
NOT_FOUND = marked("This is not here any more, or it is not yours to see.")
READ_ONLY = marked("You may read this document, but not change it.")
TROUBLE = marked("That did not work. Try again in a moment, or tell your administrator.")
NO_SEARCH = marked("Search is switched off here.")
CHANGED_MEANWHILE = marked(
    "Somebody else has just changed this document, so nothing was done. Look at it and try again."
)
NOT_SAVED = marked("It could not be saved. Look at it again, or tell your administrator.")
DO_NOT_ADD_UP = marked("The net amount and the tax do not add up to the total.")
NOT_RETRIED = marked("It cannot be read again: it was moved, or its original is gone.")
NOTE_IS_DUE = marked("This has only just come. Try again in a few seconds.")
NOTICES = {
    "saved": marked("Saved."),
    "done": marked("Marked as done."),
    "retried": marked("It is being read again, and will come back with today's post."),
    "edited": marked("The change has been made."),
    "handed": marked("It has been handed over."),
}
NOT_POSSIBLE = marked("That cannot be done with this document.")
NO_ORIGINAL = marked("Its original is gone, or is not yours to see.")
REFUSALS = dict.fromkeys(Refusal, NOT_POSSIBLE) | {
    Refusal.CHANGED: CHANGED_MEANWHILE,
    Refusal.BEING_EDITED: marked("This document is being changed already. Wait for that to end."),
    Refusal.TEXT_EDITED: marked("Somebody has edited its text file, and that would be lost."),
    Refusal.SIGNED: marked("A signed document is not changed."),
    Refusal.ENCRYPTED: marked("A locked document cannot be joined to another."),
    Refusal.ONLY_PAGE: marked("A document's only page cannot be removed."),
    Refusal.OTHER_READERS: marked("Only documents with the same readers can be joined."),
    Refusal.ORIGINAL_GONE: NO_ORIGINAL,
    Refusal.ORIGINAL_CLOSED: NO_ORIGINAL,
    Refusal.NO_SUCH_FOLDER: marked("You cannot hand it to that folder."),
    Refusal.FAILED: TROUBLE,
    Refusal.UNKNOWN: NOT_FOUND,
}

FIELDS = {
    "sender": marked("Sender"),
    "type": marked("Type"),
    "date": marked("Date"),
    "number": marked("Number"),
    "due": marked("Due"),
    "total": marked("Total"),
    "currency": marked("Currency"),
    "net": marked("Net"),
    "tax": marked("Tax"),
    "iban": marked("IBAN"),
}
TYPES = {
    "invoice": marked("Invoice"),
    "credit_note": marked("Credit note"),
    "reminder": marked("Reminder"),
    "receipt": marked("Receipt"),
    "statement": marked("Statement"),
    "contract": marked("Contract"),
    "letter": marked("Letter"),
    "form": marked("Form"),
}
SOURCES = {  # a value from the page has a link to its place instead
    "person": marked("confirmed"),
    "rule": marked("by a rule"),
    "learned": marked("learned"),
    "xml": marked("from the e-invoice"),
    "qr": marked("from the payment code"),
}
HOW_TO_TYPE = {
    **dict.fromkeys(("date", "due"), marked("Write a date as in 2026-12-21.")),
    **dict.fromkeys(("total", "net", "tax"), marked("Write an amount as in 1234.50.")),
    **dict.fromkeys(("sender", "number", "type"), marked("This is too long, or not plain text.")),
    "currency": marked("Write three letters, as in EUR."),
    "iban": marked("This IBAN has a wrong digit."),
}
MONTH_PATTERNS = {"zh": "y年M月", "ja": "y年M月", "ko": "y년 M월"}


def day_in_words(day: datetime.date, language: Language) -> str:
    """Return a day with its weekday."""
    return dates.format_date(day, "full", language)


def month_in_words(day: datetime.date, language: Language) -> str:
    """Return a month with its year."""
    return dates.format_date(day, MONTH_PATTERNS.get(language, "LLLL y"), language)


def grouped(amount: str | Decimal, language: Language) -> str:
    """Return an amount with marks between its thousands, and just the decimals that it has."""
    text = f"{Decimal(amount):,f}"
    return text.translate(str.maketrans(",.", ".,")) if language == "de" else text
