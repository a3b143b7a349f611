"""`scanfold find`: the deliveries that hold all of some words."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from scanfold.catalogue import database, forms, query
from scanfold.catalogue.rows import Row
from scanfold.catalogue.snippet import snippet
from scanfold.catalogue.update import Updater
from scanfold.config import Config, folder_key
from scanfold.errors import UsageError
from scanfold.state import layout
from scanfold.tools.lookup import catalogue_for_command

REBUILT = "The daemon builds it, and so does `scanfold run --once`."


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
    config: Config, words: Sequence[str], since: datetime | None, within: str, limit: int
) -> Results:
    """Search the catalogue. If a hit has been moved since it last looked, update it first."""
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
    results = _search(config, updater, words, since, within, limit)
    if results.has_missing:
        updater.update()
        results = _search(config, updater, words, since, within, limit)
    return results


def _search(
    config: Config,
    updater: Updater,
    words: Sequence[str],
    since: datetime | None,
    within: str,
    limit: int,
) -> Results:
    with updater.opened() as catalogue:
        results = Results(is_index_behind=bool(catalogue.rows.with_unread_words(limit=1)))
        wanted = forms.wanted(catalogue.index, words)
        among = catalogue.rows.searched_since(since.timestamp() if since else 0)
        for hit in query.search(catalogue.index, wanted, among) if wanted else ():
            row = catalogue.rows.numbered(hit.document)
            assert row
            assert row.spot
            stamp = updater.trees.stamp_at(row.spot)
            is_in_place = stamp is not None and row.file_id and stamp.inode == row.file_id.inode
            results.has_missing |= not is_in_place
            top = config.folder(row.spot.folder)
            if not (
                is_in_place and updater.is_searched(row) and _is_within(top, row.spot.name, within)
            ):
                continue
            if len(results.found) == limit:
                results.has_more = True
                break
            text = snippet(catalogue.index.text(hit.row), wanted)
            results.found.append(Found(row, top / row.spot.name, hit.page, text, hit.exact))
        return results


def _is_within(top: Path, name: str, within: str) -> bool:
    """Whether a file lies in a folder, which may be given as post, text/post or by its path."""
    if not within:
        return True
    spellings = (
        (name, within),
        (f"{top.name}/{name}", within),
        (f"{top}/{name}", os.path.abspath(within)),
    )
    keys = ((folder_key(path)[:-1], folder_key(folder)) for path, folder in spellings)
    return any(path[: len(folder)] == folder for path, folder in keys)
