"""Which documents come just before and just after a document? A person may join it to those."""

from pathlib import PurePosixPath
from typing import NamedTuple

from scanfold.catalogue.database import Catalogue
from scanfold.catalogue.row import Row

NEAREST = 50  # rows on each side that are sorted; more than one scan's parts have the same time


class Neighbours(NamedTuple):
    """The documents on either side of one. The caller checks who may see them."""

    before: Row | None
    after: Row | None


def neighbours(catalogue: Catalogue, row: Row) -> Neighbours:
    """Return the documents next to one in its scan, or else by their delivery to its folder."""
    pages = row.scan_pages
    if row.spot is None or not pages:
        return Neighbours(None, None)
    before = _in_scan(catalogue, row, pages[0][0]).before
    after = _in_scan(catalogue, row, pages[-1][0]).after
    if before and after:
        return Neighbours(before, after)
    nearby = _others(catalogue.rows.nearest_in_time(row, NEAREST), row)
    by_time = _around(row, sorted([row, *nearby], key=lambda other: _order(catalogue, other)))
    return Neighbours(before or by_time.before, after or by_time.after)


def _in_scan(catalogue: Catalogue, row: Row, scan: str) -> Neighbours:
    """Return a document's neighbours among those from one scan, its versions and its backs."""
    linked, folder = catalogue.rows.linked_to(scan), PurePosixPath(row.source_name or "").parent
    made = [other for source in linked for other in catalogue.rows.made_from(source)]
    backs = {back for other in made if not other.edit for back in other.sources[1:]}

    def position(document: Row) -> int | None:
        fronts = (page for source, page in document.scan_pages if source in linked - backs)
        return min(fronts, default=None)

    own = position(row)
    others = [
        other
        for other in _others(made, row)
        if PurePosixPath(other.source_name or "").parent == folder
        and position(other) not in (None, own)
    ]
    if own is None:
        return Neighbours(None, None)
    return _around(row, sorted([row, *others], key=lambda document: position(document) or 0))


def _others(rows: list[Row], row: Row) -> list[Row]:
    """Return the delivered documents among some rows, each once, leaving out `row`."""
    present = (other for other in rows if other.spot and other.spot.folder != "failed")
    return list(
        {other.id: other for other in present if other.pages and other.id != row.id}.values()
    )


def _order(catalogue: Catalogue, row: Row) -> tuple[float, int, int]:
    """Return a key that sorts by delivery. An edited document has its first version's place."""
    first = catalogue.rows.with_id(row.edit.versions[0].id) if row.edit else None
    return row.time, (first or row).number or 0, row.scan_pages[0][1] if row.scan_pages else 0


def _around(row: Row, ordered: list[Row]) -> Neighbours:
    padded = [None, *ordered, None]
    at = padded.index(row)
    return Neighbours(padded[at - 1], padded[at + 1])
