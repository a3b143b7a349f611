"""Where a file lay in the inbox, and where it was delivered to."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

from scanfold.disk.access import Access, interned
from scanfold.types import Route


@dataclass(frozen=True, slots=True)
class Place:
    """Where a file last lay in the inbox, and who could read it there."""

    name: str  # below the inbox
    access: Annotated[Access, AfterValidator(interned)]


@dataclass(frozen=True, slots=True)
class Delivery:
    """A file that we put in an output folder."""

    folder: Route
    name: str  # below that folder
    sha256: str

    def is_at(self, other: "Delivery") -> bool:
        """Whether both have the same name in the same folder."""
        return self.folder == other.folder and self.name == other.name
