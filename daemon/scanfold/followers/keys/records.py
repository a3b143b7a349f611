"""The keys that are valid. The daemon writes this record, and the desk's process reads it."""

import hashlib
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scanfold.disk.permissions import Permissions
from scanfold.disk.records import Record
from scanfold.errors import DamageError

FILE = "desk-keys.json"


@dataclass(frozen=True)
class Key:
    """What is known of one key. The secret itself stands only in its `Open.html`."""

    digest: str  # of its cookie
    folder: str  # below desk/ and the output folders; empty for the top
    issued: float
    expires: float
    required: tuple[Permissions, ...]  # of the output folders, when it was issued
    holders: tuple[Permissions, ...]  # of the way to its `Open.html`, and last of that file
    is_replaced: bool = False


class Keys(Record):
    """All keys that have not expired."""

    format: int = 1
    path: str  # the random first part of the desk's addresses, to which the cookies are bound
    keys: tuple[Key, ...] = ()


def load(state: Path) -> Keys:
    """Return the saved keys. If they are missing or damaged, there are none."""
    with suppress(FileNotFoundError, DamageError):
        return Keys.read(state / FILE)
    return Keys(path=new_secret())


def new_secret() -> str:
    """Return 192 random bits that can stand in an address."""
    return secrets.token_hex(24)


def cookie_for(secret: str) -> str:
    """Return the cookie that a key is exchanged for. The key cannot be worked out from it."""
    return digest_of(f"cookie {secret}")


def digest_of(text: str) -> str:
    """Return what is kept of a cookie, so that a copy of the state folder opens nothing."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
