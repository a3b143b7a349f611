"""Removing a document's files, and the records of it that need no daemon to remove them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from scanfold.catalogue import index as indexes
from scanfold.catalogue import query
from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.disk import durable


def remove_files(paths: Iterable[Path]) -> None:
    """Remove what can be removed, for good."""
    for path in paths:
        with suppress(OSError), durable.opened_folder(path.parent) as folder:
            durable.remove(folder, path.name)
            durable.sync(folder)


def remove_empty_folders(folders: Iterable[Path]) -> None:
    """Remove those that hold nothing else, the deepest first."""
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def remove_records(records: Iterable[Path], documents: Collection[str]) -> None:
    """Remove those that have one of the documents' checksums in them."""
    for path in records:
        with suppress(FileNotFoundError):
            record = path.read_bytes()
            if any(sha256.encode() in record for sha256 in documents):
                path.unlink()


def wipe_words(config: Config, documents: Collection[str]) -> None:
    """Wipe them from the index, with all that has left the output folders.

    What has left may be a version of the document from before an edit.
    """
    state = config.folder("state")
    if not indexes.exists(state):
        return
    files = Whereabouts(map(config.folder, indexes.FOLDERS))
    with suppress(*indexes.DAMAGE), indexes.opened(state) as index:  # a damaged one is deleted
        index.wipe(
            document
            for sha256, document in index.documents().items()
            if sha256 in documents or not query.paths_of(config, index, document, files)
        )
