"""The commands that run the daemon and check on it: run, status, doctor and retry."""

import sys
from typing import Annotated

import typer

from scanfold.cli.commands.options import ConfigFile, Json, Root, RootOption, load


def run(
    root: Root = None,
    config: ConfigFile = None,
    once: Annotated[
        bool, typer.Option("--once", help="Finish what is in the inbox, then exit.")
    ] = False,
) -> None:
    """Watch the inbox and deliver what arrives."""
    from scanfold.service.run import serve

    display = None
    if once and sys.stderr.isatty():
        from scanfold.cli.run import show_progress

        display = show_progress
    serve(load(config, root), once, display)


def status(
    root: Root = None,
    as_json: Json = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if the daemon is down, stuck or in trouble.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Show what is waiting, in work, to review and failed."""
    from scanfold.cli.status import show_status

    is_well = show_status(load(config, root), as_json)
    raise typer.Exit(int(check and not is_well))


def doctor(
    root: Root = None,
    notify: Annotated[bool, typer.Option("--notify", help="Also send a test notice.")] = False,
    config: ConfigFile = None,
) -> None:
    """Check the set-up, and read one page for real."""
    from scanfold.disk.names import printable
    from scanfold.tools.doctor import findings

    failed = False
    for level, message in findings(lambda: load(config, root), notify):
        print(f"{level:<5} {printable(message)}", flush=True)
        failed |= level == "FAIL"
    print("\nscanfold cannot work until each FAIL is fixed." if failed else "\nscanfold can work.")
    raise typer.Exit(int(failed))


def retry(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME...]", help="As `status` shows them. Default: all."),
    ] = None,
    review: Annotated[
        bool, typer.Option("--review", help="Redo files with the status review, not failed ones.")
    ] = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Process failed or doubtful files again."""
    from scanfold.cli.retry import put_back

    raise typer.Exit(put_back(load(config, root), names or [], review))
