"""What all records share: JSON with named fields and a format number, and a table of moves."""

import json
from collections.abc import Collection, Mapping
from enum import Enum
from pathlib import Path
from typing import Self, TypeVar

from pydantic import BaseModel

from scanfold.disk import durable
from scanfold.errors import DamageError, UsageError

FORMAT = 2
S = TypeVar("S", bound=Enum)


class Record(BaseModel):
    """One small file in the state folder."""

    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self:
        """Load a record. Raises DamageError for one that cannot be understood."""
        values = read_json(path, FORMAT)
        try:
            return cls.model_validate(values)
        except ValueError:
            raise DamageError(f"{path.name} is damaged") from None

    def write(self, path: Path) -> None:
        """Save the record, wholly or not at all."""
        # Not pydantic's own JSON, which cannot hold a file name that is not UTF-8.
        durable.write(path, json.dumps(self.model_dump()).encode())


def read_json(path: Path, expected: int) -> dict[str, object]:
    """Parse a record of a given format. A later release's stops us, rather than be misread."""
    try:
        values = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError, IsADirectoryError):
        raise DamageError(f"{path.name} is damaged") from None
    found = values.get("format")
    if isinstance(found, int) and found > FORMAT:
        raise UsageError(f"{path} was written by a newer scanfold. Upgrade to go on.")
    if found != expected:
        raise DamageError(f"{path.name} is damaged")
    return values


def check_move(moves: Mapping[S, Collection[S]], old: S, new: S) -> None:
    """Refuse a move that the table does not have. That is a bug, and must not reach the disk."""
    if new not in moves[old]:
        raise ValueError(f"there is no move from {old.name} to {new.name}")
