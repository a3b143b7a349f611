"""The commands on what has been delivered."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scanfold.cli.commands.options import (
    ConfigFile,
    File,
    Json,
    RootOption,
    Since,
    load,
)
from scanfold.errors import UsageError

Within = Annotated[str, typer.Option("--in", metavar="FOLDER", help="Only in this one.")]
TYPES = "invoice, credit_note, reminder, receipt, statement, contract, letter or form."


def _value(metavar: str, *names: str, about: str | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=about, show_default=False)


def find(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDS...]", help="In quotes, a phrase.")
    ] = None,
    sender: Annotated[str, _value("NAME", about="Or a part of the name.")] = "",
    kind: Annotated[str, _value("TYPE", "--type", about=TYPES)] = "",
    first: Annotated[str, _value("DATE", "--from", about="Dated on or after this day.")] = "",
    last: Annotated[str, _value("DATE", "--to", about="Dated on or before this day.")] = "",
    root: RootOption = None,
    since: Since = None,
    within: Within = "",
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Show at most so many.")] = 100,
    as_json: Json = False,
    config: ConfigFile = None,
) -> None:
    """Find deliveries by their words, sender, type or date."""
    from scanfold.cli.find import find
    from scanfold.corrections import parse_day, parse_values
    from scanfold.tools.find import Query

    if not (words or sender or kind or first or last):
        raise UsageError("Give some words, or --sender, --type, --from or --to.")
    kind = parse_values({"type": kind})["type"]
    asked = Query(since, parse_day(first), parse_day(last), kind, sender, words or (), within)
    raise typer.Exit(find(load(config, root), asked, limit, as_json))


def correct(
    file: File,
    date: Annotated[str | None, _value("DATE", about="As in 2026-12-21.")] = None,
    sender: Annotated[str | None, _value("NAME", about="Its later post gets this too.")] = None,
    number: Annotated[str | None, _value("TEXT")] = None,
    total: Annotated[str | None, _value("AMOUNT", about="As in 1234.50.")] = None,
    currency: Annotated[str | None, _value("CODE", about="As in EUR.")] = None,
    kind: Annotated[str | None, _value("TYPE", "--type", about=TYPES)] = None,
    net: Annotated[str | None, _value("AMOUNT")] = None,
    tax: Annotated[str | None, _value("AMOUNT")] = None,
    due: Annotated[str | None, _value("DATE")] = None,
    iban: Annotated[str | None, _value("TEXT")] = None,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Set a delivery's fields, rename it, and learn from that. An empty value clears a field."""
    from scanfold.cli.invoices import correct

    typed = {"date": date, "sender": sender, "number": number, "type": kind, "due": due}
    typed |= {"total": total, "net": net, "tax": tax, "currency": currency, "iban": iban}
    correct(load(config, root), file, typed)


def export(
    out: Annotated[Path, _value("FILE", about="Ends in .xlsx, .csv, or .zip to add the PDFs.")],
    month: Annotated[str | None, _value("YYYY-MM", about="Default: all months.")] = None,
    within: Within = "",
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """List a month's invoices, credit notes and receipts."""
    from scanfold.cli.invoices import export

    export(load(config, root), out, month, within)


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
