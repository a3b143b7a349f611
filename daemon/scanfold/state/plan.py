"""The plan: which documents an arrival's pages become. It is saved before anything is delivered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scanfold.report import Concern
from scanfold.types import WhyRemoved


@dataclass(frozen=True, slots=True)
class PageRef:
    """One page of one arrival."""

    arrival: str
    page: int  # from 1


@dataclass(frozen=True, slots=True)
class Removal:
    """A page that is in no document."""

    page: PageRef
    why: WhyRemoved


@dataclass(frozen=True, slots=True)
class Part:
    """What one document consists of, and what its report is to say of that."""

    id: str
    pages: tuple[PageRef, ...]  # none stands for all of a file that did not open
    removed: tuple[Removal, ...] = ()
    concerns: tuple[Concern, ...] = ()
    notes: tuple[str, ...] = ()
    earlier: int | None = None  # which of a shorter version's deliveries it corresponds to
    is_out: bool = False  # that delivery has all its pages, so it is not made again


@dataclass(frozen=True, slots=True)
class Plan:
    """Each page of the arrival, and of its backs, stands in it exactly once."""

    parts: tuple[Part, ...]
    profile: str | None = None  # that it was made under
    continues: str = ""  # the checksum of the shorter version

    def with_concerns(self, concerns: Sequence[Concern]) -> "Plan":
        """Give each part these concerns, before its own."""
        parts = (replace(part, concerns=(*concerns, *part.concerns)) for part in self.parts)
        return replace(self, parts=tuple(parts))
