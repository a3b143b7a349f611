"""The command line. A command imports its module only when it runs, so --help answers at once."""

import gc
import io
import re
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from scanfold import OBJECTS_BETWEEN_COLLECTIONS, __version__
from scanfold.cli.commands import cluster, daemon, deliveries, files
from scanfold.errors import DocumentError, TroubleError, UsageError

# In the order of --help.
COMMANDS: tuple[Callable[..., None], ...] = (
    daemon.run,
    files.classify,
    daemon.status,
    daemon.doctor,
    deliveries.find,
    deliveries.correct,
    deliveries.export,
    deliveries.log,
    deliveries.forget,
    daemon.retry,
    files.review,
    files.text,
    files.render,
    files.convert,
    files.sample,
    files.separator,
)
CLUSTER_COMMANDS = (cluster.certificates, cluster.scheduler, cluster.worker)


class PlainCommand(TyperCommand):
    """A command whose help shows no Python types."""

    def get_help(self, ctx: Any) -> str:
        """Take out what Typer puts after and around an argument's name."""
        text = re.sub(
            r"(?m)(?<=[A-Z.\]]) <[\w\[\]]+>", lambda m: " " * len(m[0]), super().get_help(ctx)
        )
        text = re.sub(r"\{([A-Z.]+)\}(\.{3})?", r"\1", text)
        return re.sub(r"\[(\[[A-Z.]+\])\](\.{3})?", r"\1", text)


def main() -> None:
    """Run a command, and turn a foreseen error into one message and an exit status."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _app()(prog_name="scanfold")
    except UsageError as error:
        _fail(str(error), 2)
    except (DocumentError, TroubleError) as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 1)


def _app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for command in COMMANDS:
        app.command(cls=PlainCommand)(command)
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for cluster_command in CLUSTER_COMMANDS:
        group.command(cls=PlainCommand)(cluster_command)
    app.add_typer(group, name="cluster", help="Read pages on several machines.")
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"scanfold {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Make the scans in a watched folder searchable."""


def _fail(message: str, code: int) -> None:
    from scanfold.disk.names import printable

    print(f"scanfold: {printable(message)}", file=sys.stderr)
    sys.exit(code)
