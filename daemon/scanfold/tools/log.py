"""`scanfold log`: what arrived, what became of it, and where it is now."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from scanfold.catalogue.database import Catalogue
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.events import Entry, Event
from scanfold.state import layout
from scanfold.state.journal import Journal
from scanfold.tools.lookup import catalogue_for_command, is_named


def history(
    config: Config, name: str | None, since: datetime | None
) -> Iterator[tuple[Entry, Path | None]]:
    """Yield the journal's entries, oldest first, each with where its file lies now.

    `name` may be a source's or a delivery's, also one that people gave it.
    """
    layout.check_is_root(config)
    updater, journal = catalogue_for_command(config), Journal(config.folder("state"))
    updater.update()
    sources = _sources_of_deliveries(config, updater, journal, name) if name else set()
    named = set()  # checksums, by which backs lead to the document that their fronts became

    def is_wanted(entry: Entry) -> bool:
        if name is None:
            return entry.event is not Event.CLOCK_JUMPED
        if entry.name and is_named(config.folder("inbox"), entry.name, name):
            named.add(entry.sha256)
            return True
        is_merged_with = entry.delivery is not None and not named.isdisjoint(entry.related)
        return is_merged_with or (entry.name, entry.sha256) in sources

    offset = 0
    while (batch := journal.batch(offset))[1] != offset:
        entries, offset = [entry for entry, _ in batch[0] if is_wanted(entry)], batch[1]
        if since:
            entries = [entry for entry in entries if entry.time >= since.astimezone()]
        with updater.opened() as catalogue:  # not while the caller prints, which may block
            located = [(entry, _path_now(config, catalogue, entry)) for entry in entries]
        yield from located


def _sources_of_deliveries(
    config: Config, updater: Updater, journal: Journal, name: str
) -> set[tuple[str | None, str]]:
    """Return the name and checksum of the source of each delivery that has or had this name."""
    sources: set[tuple[str | None, str]] = set()
    for entry, _ in journal.entries(holding="delivery"):
        if entry.delivery and is_named(
            config.folder(entry.delivery.folder), entry.delivery.name, name
        ):
            sources.add((entry.name, entry.sha256))
    with updater.opened() as catalogue:
        for row in catalogue.rows.mentioning(Path(name).name):
            if (
                row.spot
                and row.sources
                and is_named(config.folder(row.spot.folder), row.spot.name, name)
            ):
                sources.add((row.source_name, row.sources[0]))
    return sources


def _path_now(config: Config, catalogue: Catalogue, entry: Entry) -> Path | None:
    if entry.event is Event.KEPT:
        path = config.folder("originals") / entry.original
        return path if os.path.lexists(path) else None
    row = catalogue.rows.of_entry(entry.id) if entry.delivery else None
    row = catalogue.rows.with_id(entry.document) if entry.corrected else row
    return config.folder(row.spot.folder) / row.spot.name if row and row.spot else None
