"""`output.name`: a delivery's name from its fields. A document's words never become a path."""

import datetime
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from string import Formatter
from typing import NamedTuple

from scanfold.field_values import Fields

SCANNERS_NAME = "{name}"
PLACEHOLDERS = ("name", "date", "sender", "number", "total")
LONGEST_VALUE = 100  # bytes; so that one long field leaves room for the others
LONGEST_PART = 240  # bytes; of the 255, a name also needs room for a number and an ending
UNSAFE = re.compile(r'[<>:"/\\|?*]')
DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
LIKE_A_FILE = re.compile(r"\.(pdf|json|txt|html)$", re.IGNORECASE)
JOINERS = " _-,"  # beside a field that is left out, these go too
SOME_DAY = datetime.date(2000, 1, 31)  # on which a date's form is tried


class Placeholder(NamedTuple):
    """A field in a pattern."""

    name: str
    form: str  # of a date


Piece = str | Placeholder


def checked_pattern(pattern: str) -> str:
    """Return a pattern, or raise ValueError with what is wrong with it."""
    for part in _parts(pattern):
        literal = "".join(piece for piece in part if isinstance(piece, str))
        is_fixed = all(isinstance(piece, str) for piece in part)
        if (is_fixed and not literal.strip(" .")) or UNSAFE.search(literal):
            raise ValueError('should be a path of plain names, without any of <>:"\\|?*')
        for field in (piece for piece in part if isinstance(piece, Placeholder)):
            if field.name not in PLACEHOLDERS:
                known = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
                raise ValueError(f"has the unknown placeholder {{{field.name}}}; use {known}")
            if field.form and (field.name != "date" or SOME_DAY.strftime(field.form) == field.form):
                raise ValueError("can only give the date a form, as in {date:%Y}")
    return pattern


def name_for(pattern: str, fields: Fields, scanners_name: str) -> list[str]:
    """Return the folders below the mirrored one, and last the name without its ending."""
    *folders, stem = _parts(pattern)
    has_own = any(isinstance(piece, Placeholder) and piece.name == "name" for piece in stem)
    filled = (_filled(part, fields, scanners_name, fallback=False) for part in folders)
    safe = [LIKE_A_FILE.sub(r"_\1", _safe(one)) for one in filled]
    name = _safe(_filled(stem, fields, scanners_name, fallback=not has_own))
    return [*filter(None, safe), name or _safe(scanners_name) or "scan"]


def _parts(pattern: str) -> list[list[Piece]]:
    parts: list[list[Piece]] = [[]]
    for pieces in _pieces(pattern):
        parts[-1].append(pieces[0])
        parts += [[piece] for piece in pieces[1:]]
    return parts


def _pieces(pattern: str) -> Iterator[list[Piece]]:
    """Yield each text and each field, cut at its slashes."""
    for literal, name, form, conversion in Formatter().parse(pattern):
        yield list(literal.split("/"))
        if name is not None:
            name += f"!{conversion}" if conversion else ""
            yield [Placeholder(name, one) for one in (form or "").split("/")]


def _filled(part: list[Piece], fields: Fields, scanners_name: str, fallback: bool) -> str:
    """Fill in one part. With `fallback`, the first unknown field is the scanner's name."""
    text = ""
    has_value = has_gap = False
    for piece in part:
        if isinstance(piece, str):
            text += piece.lstrip(JOINERS) if has_gap and not text else piece
            continue
        value = scanners_name if piece.name == "name" else _value(piece, fields)
        if not value and fallback:
            value = scanners_name
            fallback = False
        if value:
            text += value
            has_value = True
        else:
            text = text.rstrip(JOINERS)
            has_gap = True
    return "" if has_gap and not has_value else text


def _value(placeholder: Placeholder, fields: Fields) -> str:
    field = getattr(fields, placeholder.name)
    value = field.value if field else ""
    if placeholder.form:
        with suppress(ValueError):
            value = datetime.date.fromisoformat(value).strftime(placeholder.form)
    return _cut(_plain(value), LONGEST_VALUE).strip(" ").strip("-")


def _plain(text: str) -> str:
    """Take out what steers a terminal or a path, or is refused on SMB."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    visible = "".join(one for one in text if not unicodedata.category(one).startswith("C"))
    return UNSAFE.sub("-", visible)


def _safe(name: str) -> str:
    name = _cut(_plain(name).lstrip(" .~-"), LONGEST_PART).rstrip(" .")
    return f"_{name}" if DEVICE.match(name) else name


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
