"""The part of a line that may be the name of a firm or an institution."""

import re

from scanfold.fields.labels import Label, Meaning
from scanfold.fields.layout import Cell
from scanfold.fields.spelling import SQUARE_LETTER

LONGEST_NAME = 60  # characters
LONGEST_PREFIX = 4  # so few letters before a number say what kind of number it is
MOST_WORDS = 8
FEWEST_LETTERS = 3
LETTER_SHARE = 0.7  # of a name's characters, spaces aside
MOST_LOWER_WORDS = 2  # more words in lower case make a sentence
SEPARATOR = re.compile(r",|\s[-–|•·*«/I]\s|[|•·:;]|\s\(?[0-9]{3,}")
STRAY = re.compile(r"[^\w\s&.,'’()+/!\"«»・-]|[A-Za-z][\u0370-\u0e7f]|[\u0370-\u0e7f][A-Za-z]")
STREET_AND_NUMBER = re.compile(
    r"[^\W\d]{4}\.? ?[0-9]{1,3}[a-z]?$|^[0-9]+[-/,]|^[0-9]{4}|[0-9](?:号|號|番)"
)
SENTENCE = re.compile(r"^[a-z]+ [a-z]+ [A-Z]|^(?i:the|der|die|das|les)$|\S+ \S+ \S+\.com\b")
REMARK = re.compile(r"\((?![株有주]\))")  # a line in brackets explains the line above
# Capitals inside a word, a stray small letter, or a Latin legal form after another alphabet.
MISREAD = re.compile(r"[A-Z][a-zà-ÿ]+[A-Z]{2}\b|^[a-z-]+ [a-z]$|[\u0370-\u03ff].* [a-z.]+$")
NEVER_IN_A_NAME = {
    Meaning.TITLE,
    Meaning.HEADING,
    Meaning.OWN_DATE,
    Meaning.DATE,
    Meaning.INVOICE_NUMBER,
    Meaning.DOCUMENT_NUMBER,
    Meaning.GRAND_TOTAL,
    Meaning.TOTAL,
    Meaning.SALUTATION,
    Meaning.HONORIFIC,
    Meaning.STREET,
    Meaning.CONTACT,
}


def name_in(cell: Cell) -> Cell | None:
    """Return the name that a cell starts with, without the address that may follow it."""
    start = next((at for at, sign in enumerate(cell.text) if sign.isalnum() or sign == "("), 0)
    if REMARK.match(cell.text, start):
        return None
    form = legal_form(cell)
    separator = SEPARATOR.search(cell.text, start)
    end = separator.start() if separator else len(cell.text)
    if form and start < form.start <= end + len(", ") and not _goes_on(cell, form):
        end = form.end + cell.text.startswith(".", form.end)
    elif cell.text.startswith(":", end):
        return None
    if (
        cell.labels
        and Meaning.KIND_OF_PAPER in cell.labels[-1].meanings
        and cell.labels[-1].end == end
    ):
        end = cell.labels[-1].start
    end = len(cell.text[:end].rstrip(" *-,"))
    is_code = end - start <= LONGEST_PREFIX and cell.text[end:].strip()[:1].isdigit()
    if is_code or not 0 < end - start <= LONGEST_NAME:
        return None
    name = cell.part(start, end)
    return name if _is_plausible(name) else None


def _goes_on(cell: Cell, form: Label) -> bool:
    """In Chinese, Japanese and Korean, a name may go on after its legal form."""
    return bool(SQUARE_LETTER.match(cell.text, form.end))


def legal_form(cell: Cell) -> Label | None:
    """Return the first "Ltd" or "GmbH" in a cell, with any that directly follow it."""
    found = None
    for label in cell.labels:
        if Meaning.LEGAL_FORM not in label.meanings or not _is_written_as_form(cell, label):
            continue
        if found and any(map(str.isalnum, cell.text[found.end : label.start])):
            break
        found = found._replace(end=label.end) if found else label
    return found


def _is_written_as_form(cell: Cell, label: Label) -> bool:
    """In lower case and without points, "as", "se" and "limited" are ordinary words."""
    written = cell.text[label.start : label.end]
    if written.isascii() and not any(map(str.isalpha, cell.text[: label.start])):
        return False
    return not written.islower() or "." in written


def _is_only_labels(name: Cell) -> bool:
    labelled = "".join(name.text[label.start : label.end] for label in name.labels)
    return sum(map(str.isalpha, labelled)) == sum(map(str.isalpha, name.text))


def _is_plausible(name: Cell) -> bool:
    text = name.text
    letters = sum(map(str.isalpha, text))
    words = text.split()
    if letters < max(FEWEST_LETTERS, LETTER_SHARE * len("".join(words)) - 2) or STRAY.search(text):
        return False
    form = legal_form(name)
    if form and letters - sum(map(str.isalpha, text[form.start : form.end])) < 2:
        return False
    lower = sum(word.islower() and len(word) > FEWEST_LETTERS for word in words)
    if len(words) > MOST_WORDS or lower > MOST_LOWER_WORDS:
        return False
    if _is_only_labels(name) or SENTENCE.search(text) or MISREAD.search(text):
        return False
    if form:
        return not name.meanings & {Meaning.SALUTATION, Meaning.TITLE, Meaning.TAX, Meaning.CONTACT}
    if SQUARE_LETTER.search(text) and re.search("[A-Za-z].*[ァ-ヶ][A-Za-z]", text):
        return False
    return not (name.meanings & NEVER_IN_A_NAME or STREET_AND_NUMBER.search(text))
