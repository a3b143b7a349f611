"""`scanfold find`."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path

from scanfold.catalogue import forms, query
from scanfold.catalogue import index as indexes
from scanfold.catalogue.index import FOLDERS, Index
from scanfold.catalogue.snippet import snippet
from scanfold.cli.terminal import printable
from scanfold.config import Config, folder_key
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.disk import layout
from scanfold.disk.names import spelt
from scanfold.errors import TroubleError, UsageError

REBUILT = "The daemon builds it, and so does `scanfold run --once`."


def find(
    config: Config,
    words: Sequence[str],
    since: datetime | None,
    within: str,
    limit: int,
    as_json: bool,
) -> int:
    """Print the deliveries that hold all the words, and return the exit code."""
    state = config.folder("state")
    if state.exists() and not os.access(state, os.R_OK | os.W_OK):
        raise UsageError(f"Cannot read {state}. Run this as scanfold's own user, or as root.")
    if not indexes.exists(state):
        is_on = any(one.search.enabled for one in config.resolved.values())
        if is_on and layout.is_claimed(config):
            print("The daemon has yet to build the index. Try again shortly.", file=sys.stderr)
            return 1
        why = f"Name the root with --root. {REBUILT}" if is_on else "search.enabled is false."
        raise UsageError(f"There is no search index in {state}. {why}")
    try:
        with indexes.opened(state) as index:
            wanted = forms.wanted(index, words)
            hits = query.search(index, wanted, since.timestamp() if since else 0) if wanted else []
            found = list(islice(_located(config, index, hits, within), limit + 1))
            snippets = [snippet(index.text(hit.row), wanted) for hit, _ in found[:limit]]
    except indexes.DAMAGE as error:
        raise TroubleError(f"The search index cannot be read ({error}). {REBUILT}") from None
    for (hit, path), text in zip(found, snippets, strict=False):
        if as_json:
            line = {"file": spelt(str(path)), "page": hit.page, "snippet": text}
            print(json.dumps(line | {"exact": hit.exact}))
        else:
            remark = "" if hit.exact else " (inexact)"
            print(printable(f"{path}, page {hit.page}{remark}"), printable(text), sep="\n    ")
    if len(found) > limit:
        print(f"These are the best {limit}. Add a word, or raise --limit.", file=sys.stderr)
    elif not found and not as_json:
        print("Nothing was found.", file=sys.stderr)
    return int(not found)


def _located(
    config: Config, index: Index, hits: Sequence[query.Hit], within: str
) -> Iterator[tuple[query.Hit, Path]]:
    """Follow what has been moved since the index last looked, and leave out what has gone."""
    tops = [config.folder(name) for name in FOLDERS]
    elsewhere = Whereabouts(tops)
    for hit in hits:
        for path in query.paths_of(config, index, hit.document, elsewhere):
            top = next(one for one in tops if path.is_relative_to(one))
            name = str(path.relative_to(top))
            if config.for_path(name).search.enabled and _is_within(top, name, within):
                yield hit, path


def _is_within(top: Path, name: str, within: str) -> bool:
    """A folder may be named as in the inbox, with its output folder, or by its path."""
    if not within:
        return True
    spellings = (
        (name, within),
        (f"{top.name}/{name}", within),
        (f"{top}/{name}", os.path.abspath(within)),
    )
    keys = ((folder_key(path)[:-1], folder_key(folder)) for path, folder in spellings)
    return any(path[: len(folder)] == folder for path, folder in keys)
