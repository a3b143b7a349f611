"""The commands on what has been delivered."""

from pathlib import Path
from typing import Annotated

import typer

from scanfold.cli.commands.options import (
    ConfigFile,
    Json,
    RootOption,
    Since,
    load,
)


def find(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="In quotes, a phrase.")],
    root: RootOption = None,
    since: Since = None,
    within: Annotated[str, typer.Option("--in", metavar="FOLDER", help="Only in this one.")] = "",
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Show at most so many.")] = 100,
    as_json: Json = False,
    config: ConfigFile = None,
) -> None:
    """Find the deliveries that hold all of some words."""
    from scanfold.cli.find import find

    raise typer.Exit(find(load(config, root), words, since, within, limit, as_json))


def log(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Of a scan or a delivery. Default: all.")
    ] = None,
    root: RootOption = None,
    since: Since = None,
    as_json: Json = False,
    config: ConfigFile = None,
) -> None:
    """Tell what arrived, what became of it, and where it is now."""
    from scanfold.cli.log import show_log

    raise typer.Exit(show_log(load(config, root), name, since, as_json))


def forget(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Delivered documents.")],
    root: RootOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the copies.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    config: ConfigFile = None,
) -> None:
    """Remove every copy of a document, and its words."""
    from scanfold.cli.forget import forget

    raise typer.Exit(forget(load(config, root), files, dry_run, yes))
