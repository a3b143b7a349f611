"""Notes from `scanfold retry` to the daemon: these bytes, under this name, are to be done again."""

import hashlib
import json
import os
from pathlib import Path

from scanfold.storage import durable
from scanfold.storage.jobs import Delivery


def _note(state: Path, name: str, sha256: str) -> Path:
    return (
        state / f"redo-{hashlib.sha256(os.fsencode(name) + sha256.encode()).hexdigest()[:32]}.json"
    )


def request(state: Path, name: str, sha256: str, replaces: Delivery | None) -> None:
    note = _note(state, name, sha256)
    durable.write(note, json.dumps({"replaces": replaces}).encode())
    note.chmod(
        0o644
    )  # it may be written by root for the daemon's user; the folder keeps it private


def is_requested(state: Path, name: str, sha256: str) -> bool:
    return _note(state, name, sha256).exists()


def to_replace(state: Path, name: str, sha256: str) -> Delivery | None:
    if not is_requested(state, name, sha256):
        return None
    replaces = json.loads(_note(state, name, sha256).read_bytes())["replaces"]
    return Delivery(*replaces) if replaces else None


def settle(state: Path, name: str, sha256: str) -> None:
    _note(state, name, sha256).unlink(missing_ok=True)
