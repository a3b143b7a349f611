"""The part of a line that may be the name of a firm or an institution."""

import re

from scanfold.content.fields.labels import Label, Meaning
from scanfold.content.fields.layout import Cell
from scanfold.content.fields.spelling import SQUARE_LETTER, count_letters, has_letter, has_word

LONGEST_NAME = 60  # characters; a longer text is a sentence
MOST_WORDS = 8  # and so is one of more words
MOST_LOWER_WORDS = 2  # or of more words in lower case
SHORT_WORD = 3  # letters; such a word as "of" or "und" is in lower case in a name too
LONGEST_PREFIX = 4  # so few letters before a number say what kind of number it is
FEWEST_LETTERS = 3  # fewer are a mark, or part of a logo
FEWEST_OWN_LETTERS = 2  # beside a legal form
LETTER_SHARE = 0.7  # of a name's characters, spaces aside; a code has fewer letters
FREE_SIGNS = 2  # that a name may have beyond that share, as "A & B Co." does
SEPARATOR = re.compile(r",|\s[-–|•·*«/I]\s|[|•·:;]|\s\(?[0-9]{3,}")  # OCR reads a bar as I
STRAY_SIGN = re.compile(r"[^\w\s&.,'’()+/!\"«»・-]")
# OCR that misreads a logo mixes alphabets within a word, or ends a small word in capitals.
MIXED_ALPHABETS = re.compile(r"[A-Za-z][\u0370-\u0e7f]|[\u0370-\u0e7f][A-Za-z]")
MIXED_CASE = re.compile(r"[A-Z][a-zà-ÿ]+[A-Z]{2}\b")
NUMBER_AFTER_STREET = re.compile(r"[^\W\d]{4}\.? ?[0-9]{1,3}[a-z]?$|[0-9][号號番]")
NUMBER_BEFORE_STREET = re.compile(r"[0-9]+[-/,]|[0-9]{4}|[0-9]+[A-Za-z]? \S+ \S")
MID_SENTENCE = re.compile(r"[a-z]+ [a-z]+ [A-Z]")  # a name starts with its capitals, if it has any
TELLS_OF_A_DAY = re.compile(r"[0-9][年月년월]")
SLOGAN = re.compile(r"\S+ \S+ \S+\.(?:com|net|org)\b")  # such as "Visit us at example.com"
TOWN = re.compile(r"\b[A-Z]{1,2}[0-9][A-Z0-9]? [0-9][A-Z]{2}\b")  # with a British postcode
GREEK_OR_CYRILLIC = re.compile(r"[\u0370-\u04ff]")
LATIN_WORD = re.compile(r"[A-Za-z]{2}")
REMARK = re.compile(r"\((?![株有주]\))")  # a line in brackets explains the line above
NEVER_BESIDE_A_LEGAL_FORM = {Meaning.SALUTATION, Meaning.TITLE, Meaning.TAX, Meaning.CONTACT}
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
    Meaning.CLOSING,
    Meaning.HONORIFIC,
    Meaning.STREET,
    Meaning.CONTACT,
}


def name_in(cell: Cell) -> Cell | None:
    """Return the name that a cell starts with, without the address that may follow it."""
    start = next((at for at, sign in enumerate(cell.text) if sign.isalnum() or sign == "("), 0)
    end = _end_of_name(cell, start)
    if REMARK.match(cell.text, start) or not 0 < end - start <= LONGEST_NAME:
        return None
    name = cell.part(start, end)
    may_lead_to_number = len(name.text) <= LONGEST_PREFIX or name.text.endswith(".")
    if may_lead_to_number and cell.text[end:].strip()[:1].isdigit() and not legal_form(name):
        return None  # as "Reg. 1234" does
    return name if _looks_like_a_name(name.text) and _has_words_of_a_name(name) else None


def _end_of_name(cell: Cell, start: int) -> int:
    """Return `start` if the cell opens with a label instead."""
    form = legal_form(cell)
    separator = SEPARATOR.search(cell.text, start)
    end = separator.start() if separator else len(cell.text)
    if form and start < form.start <= end + len(", ") and not _goes_on(cell, form):
        end = form.end + 1 if cell.text.startswith(".", form.end) else form.end
    elif cell.text.startswith(":", end):
        return start
    last = cell.labels[-1] if cell.labels else None
    if last and last.end == end and Meaning.KIND_OF_PAPER in last.meanings:
        end = last.start
    return len(cell.text[:end].rstrip(" *-,"))


def _goes_on(cell: Cell, form: Label) -> bool:
    """In Chinese, Japanese and Korean, a name may go on after its legal form."""
    return bool(SQUARE_LETTER.match(cell.text, form.end))


def legal_form(cell: Cell) -> Label | None:
    """Return the first "Ltd" or "GmbH" in a cell, with any that directly follow it."""
    found = None
    for label in cell.labels:
        if Meaning.LEGAL_FORM not in label.meanings or not _is_written_as_form(cell, label):
            continue
        if found and has_word(cell.text[found.end : label.start]):
            break
        found = found._replace(end=label.end) if found else label
    return found


def _is_written_as_form(cell: Cell, label: Label) -> bool:
    """In lower case and without points, "as", "se" and "limited" are ordinary words."""
    written = cell.text[label.start : label.end]
    if written.isascii() and not has_letter(cell.text[: label.start]):
        return False
    return not written.islower() or "." in written


def _is_only_labels(name: Cell) -> bool:
    labelled = "".join(name.text[label.start : label.end] for label in name.labels)
    return count_letters(labelled) == count_letters(name.text)


def _looks_like_a_name(text: str) -> bool:
    words = text.split()
    least_letters = max(FEWEST_LETTERS, LETTER_SHARE * len("".join(words)) - FREE_SIGNS)
    if count_letters(text) < least_letters:
        return False
    if STRAY_SIGN.search(text) or MIXED_ALPHABETS.search(text) or MIXED_CASE.search(text):
        return False
    if TOWN.search(text) or TELLS_OF_A_DAY.search(text):
        return False
    lower_words = [word for word in words if word.islower() and len(word) > SHORT_WORD]
    is_sentence = len(words) > MOST_WORDS or len(lower_words) > MOST_LOWER_WORDS
    return not is_sentence and not MID_SENTENCE.match(text) and not SLOGAN.search(text)


def _has_words_of_a_name(name: Cell) -> bool:
    text, form = name.text, legal_form(name)
    if _is_only_labels(name) or (name.labels and Meaning.NUMBER in name.labels[-1].meanings):
        return False
    if form:
        if text[form.start : form.end].isascii() and GREEK_OR_CYRILLIC.match(text):
            return False  # a Latin name, read in the wrong alphabet
        own_letters = count_letters(text[: form.start] + text[form.end :])
        return own_letters >= FEWEST_OWN_LETTERS and not name.meanings & NEVER_BESIDE_A_LEGAL_FORM
    if GREEK_OR_CYRILLIC.search(text) and LATIN_WORD.search(text):
        return False
    is_street = NUMBER_AFTER_STREET.search(text) or NUMBER_BEFORE_STREET.match(text)
    return not is_street and not name.meanings & NEVER_IN_A_NAME
