"""The plan: which documents an arrival's pages become. It is saved before anything is delivered."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PageRef:
    """One page of one arrival."""

    arrival: str
    page: int  # from 1


@dataclass(frozen=True, slots=True)
class Part:
    """What one document consists of."""

    id: str
    pages: tuple[PageRef, ...]  # none stands for all of a file that did not open


@dataclass(frozen=True, slots=True)
class Plan:
    """Each page of the arrival stands in it exactly once."""

    parts: tuple[Part, ...]


def make_plan(arrival: str, page_count: int) -> Plan:
    """Plan an arrival. One that does not open has no pages to count."""
    pages = tuple(PageRef(arrival, number) for number in range(1, page_count + 1))
    return Plan((Part(arrival, pages),))
