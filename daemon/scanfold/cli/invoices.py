"""What `scanfold correct` and `scanfold export` print."""

import stat
import sys
from pathlib import Path

from scanfold.catalogue.row import Row
from scanfold.config import Config
from scanfold.corrections import parse_values
from scanfold.disk.names import printable
from scanfold.errors import UsageError
from scanfold.tools.lookup import catalogue_for_command, is_within


def correct(config: Config, file: Path, typed: dict[str, str | None]) -> None:
    """Set some of a delivery's fields, and print its path."""
    from scanfold.tools.correct import correct_file

    values = parse_values({name: text for name, text in typed.items() if text is not None})
    if not values:
        raise UsageError("Give at least one field, as in --sender 'Harbour Paper'.")
    print(printable(str(correct_file(config, file, values))))


def export(config: Config, out: Path, month: str | None, within: str) -> None:
    """Write the list of invoices, and say what is in it and what is not."""
    from scanfold.tools import spreadsheet
    from scanfold.tools.export import invoice_list

    def is_wanted(row: Row) -> bool:
        return row.spot is not None and is_within(config, row.spot, within)

    spreadsheet.check_format(out)
    updater = catalogue_for_command(config)
    unseen = [updater.trees.path(folder) for folder in updater.update()]
    invoices = invoice_list(updater, month, is_wanted)
    if within and not invoices.lines:
        ever = invoice_list(updater, None, is_wanted)
        if not (ever.lines or ever.others):
            raise UsageError(f"There is no document in {within}. Check the folder's name.")
    spreadsheet.save(config, invoices, out)
    print(printable(f"Documents in {out}: {len(invoices.lines)}"))
    for currency, sums in invoices.sums().items():
        print(f"  {sums.amounts['total']:,} {currency or 'of no known currency'}")
    if left_out := sum(not line.is_summed for line in invoices.lines):
        print(f"Left out of the sums, with a remark that says why: {left_out}")
    if invoices.others:
        others = ", ".join(f"{kind} {count}" for kind, count in sorted(invoices.others.items()))
        print(f"Not listed, because they are of another type: {others}")
    if not out.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        print("Only you can read it. For a list that a department can read, add --in FOLDER.")
    for folder in unseen:
        print(printable(f"{folder} cannot be read, so the list may lack some."), file=sys.stderr)
