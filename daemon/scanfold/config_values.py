"""The kinds of value that settings have, and how each is read as people type it.

A form that can mean only one thing is understood. Any other raises a ValueError that names the
fix. Profiles validate each value a second time, so no function here changes its own result.
"""

import re
import unicodedata
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from scanfold.types import OUR_SEPARATOR, PATCH_T

# The quotes that word processors and Chinese or Japanese keyboards type, and the straight ones.
QUOTES = "“”„‟‘’‚«»‹›「」『』＂＇\"'"
APOSTROPHES = "’＇'"  # these may begin a name, as in ’t Hoekje
# A Windows path, a URL, a shell's variable, or a full-width ~ or /.
FOREIGN_PATH = re.compile(r"\w+:[\\/]|\\\\|[$～／]")
# The legal forms that follow a comma in a company's name, as in "Alder Co., Ltd.".
LEGAL_FORM = re.compile(
    r"inc|incorporated|corp|co|ltd|limited|coltd|plc|p?llc|llp|lp|pc|na|gmbh"
    r"|s[al]u?|s[ar]l|sarl|sas|spa|sadecv|lt?da|sro|spolsro|as|doo|dd"
)
# What shows that one text was meant as a list: a bracket or bullet first, or a separator inside.
LIKE_A_LIST = re.compile(r"^[\[［【\-–—•・*]|[;；、\n]")
COMMAND_PLACEHOLDERS = ("file", "report", "status", "route", "id")


def unquoted(text: str) -> str:
    """Remove the spaces and the pair of quotes around a text. Quotes inside a name stay."""
    text = text.strip()
    if not text.startswith(tuple(QUOTES)):
        return text
    if len(text) > 1 and text[-1] in QUOTES and {text[0], text[-1]}.isdisjoint(text[1:-1]):
        return text[1:-1]
    if text[0] not in APOSTROPHES and set(QUOTES).isdisjoint(text[1:]):
        raise ValueError(f"the quote {text[0]} is not closed")
    return text


def expanded(path: Path) -> Path:
    """Return a path with ~ replaced by the home folder."""
    text = str(path)
    if "\0" in text or (text.startswith("~") and not text.startswith("~/")):
        raise ValueError("should be a path")
    if FOREIGN_PATH.match(text):
        raise ValueError(
            "should be a path on this machine, such as /srv/scans or ~/scans, with no variable "
            "in it. For a share, give the folder that it is mounted on"
        )
    return path.expanduser()


def split_codes(value: object) -> object:
    """Split a list of codes, such as `deu+eng`, at whatever separates them. No code holds that."""
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list | tuple) or not all(isinstance(code, str) for code in entries):
        return value
    text = unicodedata.normalize("NFKC", " ".join(entries))
    return re.findall(rf"[^\s,、;+\[\]【】{QUOTES}]+", text)


def with_plain_placeholders(argument: str) -> str:
    """Turn `{{ file }}` and the full-width `｛file｝` in a command's argument into `{file}`."""
    names = "|".join(COMMAND_PLACEHOLDERS)
    typed = rf"\{{\{{\s*({names})\s*\}}\}}|｛\s*({names})\s*｝"
    return re.sub(typed, lambda match: f"{{{match[1] or match[2]}}}", argument)


def single_separator(code: str) -> str:
    """Refuse `[SCANFOLD PATCHT]`, which is one code that no sheet has."""
    words = re.split(r"[\s,;+]+", code)
    if len(words) > 1 and {OUR_SEPARATOR, PATCH_T} & set(words):
        raise ValueError("should be one code; list several as [SCANFOLD, PATCHT]")
    return code


def _refuse_yes_and_no(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _is_legal_form(text: str) -> bool:
    return bool(LEGAL_FORM.fullmatch(re.sub(r"[.\s]", "", text).lower()))


def _as_list_of_names(value: object) -> object:
    """Take a single name for a list of one. "Smith, Jones" may be one name or two: refuse it."""
    if not isinstance(value, str | int):
        return value
    text = str(value).strip()
    after_commas = re.split("[,，]", text)[1:]
    if LIKE_A_LIST.search(text) or not all(map(_is_legal_form, after_commas)):
        raise ValueError(
            'should be a list in square brackets: ["Alder", "Birch"] for two names, '
            'or ["Alder, Birch & Co"] for one name with a comma'
        )
    return [value]


def _whole_names(entries: tuple[str, ...]) -> tuple[str, ...]:
    """Join what YAML has split in `[Alder Co., Ltd.]`. "Ltd." alone would match most companies."""
    names: list[str] = []
    for entry in entries:
        if ";" in entry:
            raise ValueError("should have commas between its names, and no semicolon")
        if names and _is_legal_form(entry) and not _is_acronym(entry):
            names[-1] += f", {entry}"
        else:
            names.append(entry)
    return tuple(names)


def _is_acronym(entry: str) -> bool:
    """Return whether a legal form may as well be a company's whole name, as SAS is."""
    return entry.isalpha() and entry.isupper() and entry not in ("INC", "LTD", "LLC", "LLP", "PLC")


Number = Annotated[float, BeforeValidator(_refuse_yes_and_no), Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(le=1)]
Count = Annotated[int, BeforeValidator(_refuse_yes_and_no), Field(ge=1)]
Place = Annotated[Path, AfterValidator(expanded)]
Text = Annotated[str, Field(min_length=1)]
Names = Annotated[
    tuple[Text, ...], BeforeValidator(_as_list_of_names), AfterValidator(_whole_names)
]
