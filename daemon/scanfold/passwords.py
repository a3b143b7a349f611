"""Reads the passwords file. That is done for each locked document, so changes need no restart."""

from pathlib import Path
from typing import Literal
from unicodedata import normalize

from scanfold.errors import TroubleError, explain
from scanfold.messages import Trouble

# An accented letter may be one character or two, and the file and the PDF need not agree on that.
UNICODE_FORMS: tuple[Literal["NFC", "NFKC", "NFD"], ...] = ("NFC", "NFKC", "NFD")


def read_passwords(path: Path | None) -> list[str]:
    """Return the passwords to try: each line as it stands, trimmed, and in each Unicode form."""
    if path is None:
        return []
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise TroubleError(explain("read passwords_file", error, path)) from None
    except UnicodeDecodeError:
        raise TroubleError(Trouble.PASSWORDS_NOT_UTF8(path=path)) from None
    passwords = []
    for line in lines:
        for password in filter(None, (line, line.strip())):
            passwords.append(password)
            passwords += [normalize(form, password) for form in UNICODE_FORMS]
    return list(dict.fromkeys(passwords))
