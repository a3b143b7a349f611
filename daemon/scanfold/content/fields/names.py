"""The part of a line that may be the name of a firm, and the ways in which it may not be one."""

import re

from rapidfuzz import fuzz

from scanfold.content.fields.labels import STRAY_LETTERS, TITLES, Phrase
from scanfold.content.fields.layout import MIXED_ALPHABETS, Cell
from scanfold.content.fields.parties import POSTCODE, WEB, has_contact, party_label
from scanfold.content.fields.spelling import SQUARE_LETTER, count_letters, squeezed

NAME_LENGTHS = range(3, 71)  # letters; fewer are a speck or part of a logo, and more a sentence
SHORTEST_SHARED = 4  # letters; two names or domains share fewer by chance
LONG_SHARED = 8  # letters; names that begin with so many of the same are a brand and its company
ALIKE = 85  # per cent of similarity from which two spellings are one name
LABELS = frozenset({"date", "number", "total", "tax", "phone", "tax_id"})
SEPARATOR = re.compile(  # OCR reads | as I. 대표 and 代表 lead to the name of the firm's head.
    r",|\s[-–|•·*«/I]\s|[|•·;]|\s\(?[0-9]{3,}|\s(?:[#〒]|대표|代表)|\([0-9]|$"
)
STRAY_SIGNS = re.compile(r"(?: [^\w.)]|[ *,-])+$")  # specks and ornaments after a name
ODD_SIGN = re.compile(r"[^\w\s&.,'’()+/!\"«»・®-]|[A-Za-z]{2}[!0-9][A-Za-z]|^[^(]*\)|[ᄀ-ᇿ]")
STREET = re.compile(
    r"^(N[oO0]\W*)?[0-9]+\w?[-/, ]|[^\W\d]{4}\.? ?\d{1,3}[a-z]?$|(straße|strasse|weg|platz)\b"
    r"|[0-9][号號番]|[都府県省市].{1,6}[市区區町郡]|[시도] \w+[시군구]\b|[시군구] \w+[로길동]\b"
)
NO_FORM_BEFORE = re.compile(r"[0-9]|(?<=, [A-Z]{2}) [0-9]{5}")  # as in "Boulder, CO 80321"
# Malaysian law puts a firm's number after its name: (519537-X), or (JM0517726) for a trader.
REGISTERED = re.compile(r" ?\(?\b(?:\w{0,3}[0-9]{5,}(?:-[A-Z]\b| ?[A-Z]\))|[A-Z]{2}[0-9]{7}\))")
TOWN_OR_NUMBER = re.compile(r",? ?(?:[A-Z]{2}\.?,? ?)?(?:[0-9][0-9 -]*[a-z]?)?")  # ", NY 10014"


def name_in(cell: Cell) -> Cell | None:
    """Return the name that a cell gives, without a label before it or an address after it."""
    greeted = next((phrase.end for phrase in cell.phrases if "greeting" in phrase.meanings), 0)
    opening = re.compile(r"[^\W_]|\((?=.*\).)").search(cell.text, party_label(cell)[1] or greeted)
    if not opening:
        return None
    start, form = opening.start(), legal_form(cell)
    end = next(SEPARATOR.finditer(cell.text, start)).start()
    if form and start < form.start <= end + len(", ") and not SQUARE_LETTER.search(cell.text):
        end = form.end + cell.text.startswith(".", form.end)
    end = next((it.start for it in cell.phrases if it.end == end and "paper" in it.meanings), end)
    text = STRAY_SIGNS.sub("", cell.text[start:end])
    letters = count_letters(text)
    is_name = letters in NAME_LENGTHS and 2 * letters > len(text) and not re.search("[:@]", text)
    return cell.part(start, start + len(text)) if is_name else None


def flaws_of(name: Cell, cell: Cell, is_on_slip: bool) -> dict[str, object]:
    """Return the ways in which a name, which stands in a cell, does not look like one."""
    words, rest = name.text.split(), cell.text.partition(name.text)[2]
    is_firm = legal_form(name) is not None
    is_place = is_address(name) or (rest and TOWN_OR_NUMBER.fullmatch(rest))
    # A label opens or ends its words. Between two others, "Total" is part of a name.
    outer = [it for it in name.phrases if it.start == 0 or it.end >= len(name.text.rstrip("."))]
    is_label = name.has("heading") or any(phrase.meanings & LABELS for phrase in outer)
    is_person = name.has("honorific") and not is_on_slip  # a till addresses nobody
    is_text = name.has("salutation", "closing", *TITLES) or WEB.search(name.text)
    known = sum(count_letters(name.text[phrase.start : phrase.end]) for phrase in name.phrases)
    return {
        "is_address": is_place and not is_firm and (name.has("street") or not name.has("body")),
        "label_words": is_text or ((is_label or is_person) and not is_firm),
        "only_known_words": count_letters(name.text) - known < 2,
        "sentence": len(words) > 3 and sum(word.islower() and len(word) > 2 for word in words) > 1,
        "misread": ODD_SIGN.search(name.text) or MIXED_ALPHABETS.search(name.text),
    }


def legal_form(cell: Cell) -> Phrase | None:
    """Return the first "Ltd" or "GmbH & Co. KG". In lower case, "as" and "se" are mere words."""
    found = None
    for phrase in (phrase for phrase in cell.phrases if "legal_form" in phrase.meanings):
        written, before = cell.text[phrase.start : phrase.end], cell.text[: phrase.start]
        if found and not re.fullmatch(r"[\s.&]*(\w+ )?", before[found.end :]):
            break
        is_word = before.endswith((" ", ",", "(")) and not NO_FORM_BEFORE.match(
            cell.text, phrase.end
        )
        # A bare 公司 ends a name. With more words after it, it is "the company" of a sentence.
        goes_on = written == "公司" and count_letters(cell.text[phrase.end :]) > STRAY_LETTERS
        is_apart = is_word or not (written.isascii() or goes_on)
        if is_apart and (not written.islower() or "." in written):
            found = found._replace(end=phrase.end) if found else phrase
    return found


def is_address(line: Cell) -> bool:
    """Whether a line gives a street or a town."""
    if line.has("date", *TITLES) or has_contact(line) or not count_letters(line.text):
        return False
    if not line.has("street") and REGISTERED.search(line.text):
        return False
    return line.has("street") or bool(POSTCODE.search(line.text) or STREET.search(line.text))


def are_one_name(first: str, second: str) -> bool:
    """Whether two names are spelt nearly alike, or one is the beginning of the other."""
    short, long = sorted((squeezed(first), squeezed(second)), key=len)
    if len(short) >= LONG_SHARED and (short in long or long.startswith(short[:LONG_SHARED])):
        return True
    is_long_enough = count_letters(short) >= SHORTEST_SHARED
    return short == long or (is_long_enough and fuzz.ratio(short, long[: len(short)]) >= ALIKE)
