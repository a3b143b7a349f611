"""Records: small JSON files in the state folder. Each kind has a format number of its own."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from scanfold.disk import durable
from scanfold.errors import DamageError, NewerRecordError

Values = dict[str, Any]
Upgrades = Mapping[int, Callable[[Values], Values]]
"""For each older format, the function that turns its values into those of the next format."""


class Record(BaseModel):
    """One record. A subclass gives its current format as the default of `format`."""

    format: int

    @classmethod
    def read(cls, path: Path, upgrades: Upgrades | None = None) -> Self:
        """Load a record, and upgrade it in memory if it has an older format.

        Raises DamageError if it cannot be understood, and NewerRecordError if a later release
        wrote it.
        """
        current = cls.model_fields["format"].default
        try:
            values = dict(json.loads(path.read_bytes()))
            if values["format"] > current:
                raise NewerRecordError(path)
            while values["format"] < current:
                upgrade = (upgrades or {})[values["format"]]
                values = upgrade(values) | {"format": values["format"] + 1}
            return cls.model_validate(values)
        except (ValueError, TypeError, LookupError, AttributeError, IsADirectoryError):
            raise DamageError(f"{path.name} is damaged") from None

    def write(self, path: Path) -> None:
        """Save the record in one step, so that a crash leaves either the old or the new one."""
        # Pydantic's own JSON cannot hold a file name that is not UTF-8.
        durable.write(path, json.dumps(self.model_dump()).encode())

    def write_for_daemon(self, path: Path) -> None:
        """Save a command's request so that the daemon can read it, even if root wrote it."""
        self.write(path)
        path.chmod(0o644)  # the state folder's own mode keeps it private
