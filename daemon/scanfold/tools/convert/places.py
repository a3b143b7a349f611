"""Checks the source and the target of a conversion, and finds the folders it must not change."""

from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.disk import names
from scanfold.disk.walk import TreeEntry, walk
from scanfold.errors import UsageError
from scanfold.state import layout


def resolved_out(source: Path, out: Path) -> Path:
    """Return the real path of `--out`. If one file is sent to a folder, add the file's name."""
    out = out.resolve()
    if source.is_dir() or not out.is_dir():
        return out
    if source.suffix.lower() == ".pdf":
        return out / source.name
    return out / f"{source.name}.pdf"


def check_places(source: Path, out: Path | None, state: Path) -> None:
    """Raise UsageError if the source or the target is unusable, or one path lies in another."""
    if not source.exists():
        raise UsageError(f"There is no {source}.")
    if not source.is_dir() and not names.is_document(source.name):
        raise UsageError(f"{source} is not named as a PDF or an image.")
    if out and (lies_in(out, source) or lies_in(source, out)):
        raise UsageError("--out and the source should not be inside one another.")
    if out and not out.parent.is_dir():
        raise UsageError(f"There is no folder {out.parent} for --out.")
    if lies_in(state, source) or (out and lies_in(state, out)):
        raise UsageError(f"Progress is kept in {state}, inside the tree. Set XDG_STATE_HOME.")


def daemons_folders(source: Path, config: Config) -> set[Path]:
    """Return the folders of daemons, in or around a source, whose files must stay byte for byte.

    A daemon's root is recognised by its state folder, so this needs no config.
    """
    found = set()
    if config.folder("state").is_dir():
        found = {config.folder(name).resolve() for name in ("state", *layout.KEPT_AS_THEY_ARE)}
    folders = [
        source / entry.path
        for entry in walk(source)
        if isinstance(entry, TreeEntry) and entry.is_folder
    ]
    for above in source.parents:
        with suppress(OSError):
            folders += above.iterdir()
    for state in filter(layout.is_state_folder, folders):
        found |= {state, *layout.kept_folders_of(state)}
    return found


def lies_in(path: Path, folder: Path) -> bool:
    """Whether a path is a folder or lies below it, even by way of a second mount."""
    if path.is_relative_to(folder):
        return True
    for above in (path, *path.parents):
        with suppress(OSError):
            if above.samefile(folder):
                return True
    return False
