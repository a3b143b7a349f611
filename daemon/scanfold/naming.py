"""`output.name`: checking the pattern, and making a delivery's name from its fields."""

import datetime
import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

from scanfold.disk import names
from scanfold.field_values import Fields

SCANNERS_NAME = "{name}"
PLACEHOLDERS = ("name", "date", "scanned", "sender", "type", "number", "total")
DATES = ("date", "scanned")  # the placeholders that take a format
LONGEST_VALUE = 100  # bytes; so that one long field leaves room for the others
SHORTEST_SENDER_WORD = 4  # letters; a shorter first word, unless in capitals, may be an article
JOINERS = " _-,"  # these are removed beside a field that is left out
MINUS = "−"  # for a negative total that begins a name, where a hyphen would look like an option

PLACEHOLDER = re.compile(r"\{([^{}:]*)(?::([^{}]*))?\}")
DOUBLE_BRACES = re.compile(r"\{(\{[^{}]*\})\}")
PDF_ENDING = re.compile(r"(\s*\.pdf)+$", re.IGNORECASE)
DAY_CODE = re.compile(r"%[-_0^EO]*[aAbBCdDeFgGhjmuUVwWxyY]")  # strftime's, but for times of day
# A folder with such an ending could block the name of a delivery or of one of its other files.
FILE_ENDING = re.compile(r"\.(pdf|json|txt|html)$", re.IGNORECASE)
SPACED_LETTER = "[0-9A-Za-zÀ-ɏͰ-ԯ]"  # a digit, or a Latin, Greek or Cyrillic letter


class Placeholder(NamedTuple):
    """A field in a pattern."""

    name: str
    date_format: str = ""


Part = list[str | Placeholder]  # the pattern of one folder, or of the file's name
OWN_NAME = Placeholder("name")


def checked_pattern(typed: str) -> str:
    """Return a pattern in its standard form, or raise ValueError with what is wrong with it."""
    pattern = _in_standard_form(typed)
    for part in _parts(pattern):
        _check_text(part)
        for piece in part:
            if isinstance(piece, Placeholder):
                _check_placeholder(piece)
    if not PLACEHOLDER.search(pattern):
        raise ValueError('would give all files one name; use placeholders, as in "{date} {name}"')
    if re.search(r"\$\{(?!total\})", pattern):
        raise ValueError("should have no $ before a placeholder")
    if names.is_document(pattern):
        raise ValueError("should have no ending, since each delivery gets .pdf")
    return pattern


def name_for(
    pattern: str, fields: Fields, scanners_name: str, *, scanned: datetime.date | None = None
) -> list[str]:
    """Return the folders to make below the mirrored one, followed by the name without its ending.

    The first unknown field in the name is replaced by the scanner's name, unless the pattern has
    `{name}` there already. `scanned` is the day of the scan.
    """
    parts = _parts(pattern)
    placeholders = (piece for part in parts for piece in part if isinstance(piece, Placeholder))
    values = {piece: _value(piece, fields, scanned) for piece in placeholders if piece != OWN_NAME}
    unknown = [piece for piece in parts[-1] if piece in values and not values[piece]]
    if unknown and OWN_NAME not in parts[-1]:
        parts[-1][parts[-1].index(unknown[0])] = OWN_NAME
    *folders, name = (names.safe(_filled(part, values, scanners_name)) for part in parts)
    folders = [FILE_ENDING.sub(r"_\1", folder) for folder in folders if folder]
    return [*folders, name or names.safe(scanners_name) or "scan"]


def _in_standard_form(pattern: str) -> str:
    """Understand `{{ Date }}`, full-width braces, and an ending of `.pdf`."""
    if "｛" in pattern or "｝" in pattern:
        pattern = pattern.translate(str.maketrans("｛｝／", "{}/"))
    while DOUBLE_BRACES.search(pattern):
        pattern = DOUBLE_BRACES.sub(r"\1", pattern)

    def standard(match: re.Match[str]) -> str:
        name, colon, date_format = unicodedata.normalize("NFKC", match[0][1:-1]).partition(":")
        return f"{{{name.strip().lower()}{colon}{date_format.strip()}}}"

    return PDF_ENDING.sub("", PLACEHOLDER.sub(standard, pattern).strip())


def _check_text(part: Part) -> None:
    """Check what stands between the placeholders of one part."""
    text = " ".join(piece for piece in part if isinstance(piece, str))
    if "{" in text or "}" in text:
        raise ValueError("has a brace without its partner; write a placeholder as {date}")
    if names.FORBIDDEN.search(text):
        raise ValueError('should have none of <>:"\\|?* in it; a / makes a folder')
    if all(isinstance(piece, str) for piece in part) and not text.strip(" ."):
        raise ValueError("should be a name, or folders and a name with one / between each two")
    if DAY_CODE.search(text):
        raise ValueError("should have a date's format inside its braces, as in {date:%Y}")


def _check_placeholder(placeholder: Placeholder) -> None:
    name, date_format = placeholder
    if name not in PLACEHOLDERS:
        known = ", ".join(f"{{{known}}}" for known in PLACEHOLDERS)
        raise ValueError(f"has the unknown placeholder {{{name}}}; use {known}")
    if date_format and name not in DATES:
        raise ValueError("can give a format only to {date} and {scanned}, as in {date:%Y}")
    rest, codes = DAY_CODE.subn("", date_format)
    if date_format and (not codes or "%" in rest):
        raise ValueError("should give a date's format as in {date:%Y-%m-%d}, with no time of day")


def _parts(pattern: str) -> list[Part]:
    """Cut a pattern at its slashes, including those in a format such as `{date:%Y/%m}`."""
    parts: list[Part] = [[]]

    def add(pieces: Part) -> None:
        parts[-1].append(pieces[0])
        parts.extend([piece] for piece in pieces[1:])

    end = 0
    for match in PLACEHOLDER.finditer(pattern):
        add([*pattern[end : match.start()].split("/")])
        add([Placeholder(match[1], date_format) for date_format in (match[2] or "").split("/")])
        end = match.end()
    add([*pattern[end:].split("/")])
    return parts


def _value(placeholder: Placeholder, fields: Fields, scanned: datetime.date | None) -> str:
    """Return a placeholder's text, which is empty if its field is unknown."""
    if placeholder.name == "scanned":
        value = scanned.isoformat() if scanned else ""
    else:
        field = getattr(fields, placeholder.name)
        value = field.value if field else ""
    if placeholder.date_format:
        with suppress(ValueError):
            value = datetime.date.fromisoformat(value).strftime(placeholder.date_format)
    text = names.shortened(names.cleaned(value), "", LONGEST_VALUE).strip(" ").strip("-")
    is_negative = placeholder.name == "total" and text and value.startswith("-")
    return f"-{text}" if is_negative else text


def _filled(part: Part, all_values: dict[Placeholder, str], scanners_name: str) -> str:
    """Fill in one part. It is empty if it has placeholders and none of them has a value."""
    values = {piece: value for piece, value in all_values.items() if piece in part}
    if OWN_NAME in part:
        values = _with_own_name(values, scanners_name)
    if values and not any(values.values()):
        return ""
    text, has_gap = "", False
    for piece in part:
        if isinstance(piece, str):
            text += piece.lstrip(JOINERS) if has_gap and not text else piece
        elif not values[piece]:
            text, has_gap = text.rstrip(JOINERS), True
        elif piece.name == "total" and not text.strip(names.BAD_START):
            text += re.sub("^-", MINUS, values[piece])
        else:
            text += values[piece]
    return text


def _with_own_name(values: dict[Placeholder, str], own_name: str) -> dict[Placeholder, str]:
    """Add the file's own name to the values, so that nothing which a person typed is doubled.

    A value that the name holds in full is cut out of the name. If the name has only the sender's
    first word, as "Alder" for "Alder Tools Ltd", that stays and the sender's field is left out.
    """
    values, own_name = dict(values), unicodedata.normalize("NFC", own_name)
    for placeholder, value in values.items():
        found = _find_words(value, own_name)
        if found:
            before, after = own_name[: found.start()], own_name[found.end() :]
            own_name = before + after.lstrip(JOINERS) if after else before.rstrip(JOINERS)
        elif placeholder.name == "sender":
            word = value.partition(" ")[0].rstrip(",")
            is_telling = len(word) >= SHORTEST_SENDER_WORD or (len(word) > 1 and word.isupper())
            if is_telling and _find_words(word, own_name):
                values[placeholder] = ""
    return values | {OWN_NAME: own_name}


def _find_words(words: str, text: str) -> re.Match[str] | None:
    """Find words in a text, but not inside a longer word, number or date."""
    if not words:
        return None
    before = rf"(?<!{SPACED_LETTER})(?<!\d[-.,](?=\d))"
    after = rf"(?!{SPACED_LETTER})(?!(?<=\d)[-.,]\d)"
    return re.search(before + re.escape(words) + after, text, re.IGNORECASE)
