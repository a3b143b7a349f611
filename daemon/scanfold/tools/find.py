"""`scanfold find`: the deliveries that hold all of some words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

from scanfold.catalogue import database, forms, query
from scanfold.catalogue.row import Row, Spot
from scanfold.catalogue.rows import Filter, FolderTest
from scanfold.catalogue.snippet import snippet
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.errors import UsageError
from scanfold.field_values import Fields
from scanfold.state import layout
from scanfold.tools.lookup import catalogue_for_command, is_within
from scanfold.types import Route

REBUILT = "The daemon builds it, and so does `scanfold run --once`."


@dataclass(frozen=True)
class Query(Filter):
    """What somebody is looking for."""

    words: Sequence[str] = ()  # one with spaces in it is a phrase
    within: str = ""  # a folder, as `is_within` takes it


class Found(NamedTuple):
    """One document, and its best page."""

    row: Row
    path: Path
    page: int
    snippet: str
    exact: bool


@dataclass
class Results:
    """The answer to a query."""

    found: list[Found] = field(default_factory=list)
    has_more: bool = False  # than the limit
    has_missing: bool = False  # a document that fits is not where the catalogue has it
    is_index_behind: bool = False  # some documents' words have not been read yet


def find(
    config: Config,
    asked: Query,
    limit: int,
    is_wanted: Callable[[Row], bool] = lambda row: True,
    is_open: FolderTest = lambda top, folder: True,
) -> Results:
    """Search the catalogue. If a hit has been moved since it last looked, update it first.

    `is_open` rules out whole folders, which is much quicker than asking `is_wanted` of each row.
    """
    state = config.folder("state")
    if not any(own.search.enabled for own in config.resolved.values()):
        raise UsageError(f"There is no search index in {state}. search.enabled is false.")
    updater = catalogue_for_command(config)
    if not database.exists(state):
        if layout.is_claimed(config):
            return Results(is_index_behind=True)
        raise UsageError(
            f"There is no search index in {state}. Name the root with --root. {REBUILT}"
        )

    def fits(row: Row) -> bool:
        return updater.is_searched(row) and is_wanted(row)

    def is_searched(top: str, folder: str) -> bool:
        any_file = Spot(cast(Route, top), str(PurePosixPath(folder, "any.pdf")))
        return is_within(config, any_file, asked.within) and is_open(top, folder)

    results = _search(updater, asked, limit, fits, is_searched)
    if results.has_missing:
        updater.update()
        results = _search(updater, asked, limit, fits, is_searched)
    return results


def _search(
    updater: Updater, asked: Query, limit: int, fits: Callable[[Row], bool], is_open: FolderTest
) -> Results:
    """With no words, every document that passes the filter is a hit, at its first page."""
    with updater.opened() as catalogue:
        results = Results(is_index_behind=bool(catalogue.rows.with_unread_words(limit=1)))
        among = catalogue.rows.searched(asked, is_open)
        wanted = forms.wanted(catalogue.index, asked.words) if asked.words else []
        hits: Iterable[tuple[int, query.Hit | None]] = ()
        if not asked.words:
            hits = ((number, None) for number in among)
        elif wanted:
            hits = ((hit.document, hit) for hit in query.search(catalogue.index, wanted, {*among}))
        for number, hit in hits:
            row = catalogue.rows.numbered(number)
            assert row
            assert row.spot
            stamp = updater.trees.stamp_at(row.spot)
            is_in_place = stamp is not None and row.file_id and stamp.inode == row.file_id.inode
            results.has_missing |= not is_in_place
            if not (is_in_place and fits(row)):
                continue
            if len(results.found) == limit:
                results.has_more = True
                break
            path = updater.trees.path(row.spot)
            if hit:
                text = snippet(catalogue.index.text(hit.row), wanted)
                results.found.append(Found(row, path, hit.page, text, hit.exact))
            else:
                results.found.append(Found(row, path, 1, _summary(row), True))
        return results


def _summary(row: Row) -> str:
    """Return a document's main fields, to stand in the place of a snippet."""
    fields = row.fields or Fields()
    known = filter(None, (fields.date, fields.type, fields.sender, fields.number, fields.total))
    currency = fields.total.currency if fields.total else None
    return "  ".join(value.value for value in known) + (f" {currency}" if currency else "")
