"""The command line. A command imports its module only when it runs, so --help answers at once."""

import re
import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from scanfold import __version__
from scanfold.errors import DocumentError, TroubleError, UsageError
from scanfold.types import Method

if TYPE_CHECKING:
    from scanfold.config import Config

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class PlainCommand(TyperCommand):
    """A command whose help shows no Python types."""

    def get_help(self, ctx: Any) -> str:
        """Take out what Typer puts after and around an argument's name."""
        text = re.sub(
            r"(?m)(?<=[A-Z.\]]) <[\w\[\]]+>", lambda m: " " * len(m[0]), super().get_help(ctx)
        )
        text = re.sub(r"\{([A-Z.]+)\}(\.{3})?", r"\1", text)
        return re.sub(r"\[(\[[A-Z.]+\])\](\.{3})?", r"\1", text)


command = partial(app.command, cls=PlainCommand)
Root = Annotated[
    Path | None,
    typer.Argument(
        metavar="[ROOT]",
        help="The folder that holds inbox/. Default: the config's root, else ./scans.",
        show_default=False,
    ),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="SCANFOLD_CONFIG", help="A YAML config."),
]
File = Annotated[
    Path,
    typer.Argument(metavar="FILE", dir_okay=False, help="A path, or a name as `status` shows it."),
]
RootOption = Annotated[
    Path | None,
    typer.Option("--root", metavar="DIR", help="Default: the config's root, else ./scans."),
]
Since = Annotated[
    datetime | None,
    typer.Option(metavar="DATE", formats=["%Y-%m-%d"], help="From this day on, as in 2026-12-28."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Plaintext = Annotated[
    bool, typer.Option("--allow-plaintext", help="Write an encrypted file's pages out unencrypted.")
]


def _load(path: Path | None, root: Path | None = None) -> "Config":
    from scanfold import config_file, logs

    logs.configure()
    return config_file.load(path, root)


def _load_for(file: Path, path: Path | None, root: Path | None) -> tuple["Config", Path]:
    from scanfold.cli.named import named_file

    config = _load(path, root)
    return config, named_file(config, file)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"scanfold {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Make the scans in a watched folder searchable."""


@command()
def run(
    root: Root = None,
    config: ConfigFile = None,
    once: Annotated[
        bool, typer.Option("--once", help="Finish what is in the inbox, then exit.")
    ] = False,
) -> None:
    """Watch the inbox and deliver what arrives."""
    from scanfold.cli.run import serve

    serve(_load(config, root), once)


@command()
def classify(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    pages: Annotated[bool, typer.Option("--pages", help="Show every page.")] = False,
    as_json: Json = False,
    method: Annotated[
        Method | None, typer.Option(help="Default: the config's classify.method.")
    ] = None,
    fields: Annotated[
        bool, typer.Option("--fields", help="Read each file, and show its fields and its name.")
    ] = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Say which pages need OCR, and why. Changes nothing."""
    from scanfold.cli.classify import classify_paths

    raise typer.Exit(classify_paths(_load(config, root), paths, method, pages, as_json, fields))


@command()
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

    is_well = show_status(_load(config, root), as_json)
    raise typer.Exit(int(check and not is_well))


@command()
def doctor(
    root: Root = None,
    notify: Annotated[bool, typer.Option("--notify", help="Also send a test notice.")] = False,
    config: ConfigFile = None,
) -> None:
    """Check the set-up, and read one page for real."""
    from scanfold.cli.doctor import examine

    raise typer.Exit(examine(lambda: _load(config, root), notify))


@command()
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

    raise typer.Exit(find(_load(config, root), words, since, within, limit, as_json))


@command()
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

    raise typer.Exit(show_log(_load(config, root), name, since, as_json))


@command()
def forget(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Delivered documents.")],
    root: RootOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the copies.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    config: ConfigFile = None,
) -> None:
    """Remove every copy of a document, and its words."""
    from scanfold.cli.forget import forget

    raise typer.Exit(forget(_load(config, root), files, dry_run, yes))


@command()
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
    """Put failed or doubtful files back in the inbox."""
    from scanfold.cli.retry import put_back

    raise typer.Exit(put_back(_load(config, root), names or [], review))


@command()
def review(
    file: File,
    out: Annotated[Path, typer.Option(metavar="X.html", dir_okay=False, help="The page to write.")],
    allow_plaintext: Plaintext = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Make a web page for checking a delivered PDF."""
    from scanfold.cli.pictures import write_review

    write_review(*_load_for(file, config, root), out, allow_plaintext)


@command()
def text(
    file: File,
    no_markers: Annotated[
        bool, typer.Option("--no-markers", help="Leave out the --- page 1 --- lines.")
    ] = False,
    strip_headers: Annotated[
        bool, typer.Option("--strip-headers", help="Leave out running headers and page numbers.")
    ] = False,
    rejoin: Annotated[
        bool, typer.Option("--rejoin", help="Join hyphenated words and broken lines.")
    ] = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Print a file's text, with OCR where it is needed."""
    from scanfold.cli.text import print_text

    raise typer.Exit(
        print_text(
            *_load_for(file, config, root),
            markers=not no_markers,
            headers=not strip_headers,
            rejoin=rejoin,
        )
    )


@command()
def render(
    file: File,
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="The folder to write to.")
    ],
    dpi: Annotated[int, typer.Option(min=10, max=2400, metavar="N")] = 200,
    pages: Annotated[
        str | None, typer.Option(metavar="1,3-5", help="Default: the scanned pages.")
    ] = None,
    allow_plaintext: Plaintext = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Write pages as PNG files."""
    from scanfold.cli.pictures import write_pngs

    write_pngs(*_load_for(file, config, root), out, dpi, pages, allow_plaintext)


@command()
def convert(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A file or a folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Write a copy, and leave SOURCE alone.")
    ] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Replace the PDFs that need OCR.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the pages, and estimate the time.")
    ] = False,
    as_json: Json = False,
    config: ConfigFile = None,
) -> None:
    """Make a file or a whole archive searchable."""
    from scanfold.cli.convert import convert

    if in_place == bool(out):
        raise UsageError("Give either --out PATH or --in-place.")
    raise typer.Exit(convert(_load(config), source, out, dry_run, as_json))


cluster = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(cluster, name="cluster", help="Read pages on several machines.")


@cluster.command(cls=PlainCommand)
def certificates(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make the certificates that every machine of a cluster needs."""
    from scanfold.cluster.security import make_certificates

    make_certificates(folder)
    print("Copy this folder to each machine. Whoever has it can run code on all of them.")


@cluster.command(cls=PlainCommand)
def scheduler(config: ConfigFile = None) -> None:
    """Run the scheduler, on cluster.address."""
    from scanfold.cluster import members

    members.run(members.serve_scheduler(_load(config)))


@cluster.command(cls=PlainCommand)
def worker(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="This machine's, as the scheduler reaches it.")
    ],
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0: any.")] = 8790,
    config: ConfigFile = None,
) -> None:
    """Read pages for the scheduler at cluster.address."""
    from scanfold.cluster import members

    members.run(members.serve_worker(_load(config), host, port))


@command()
def sample(
    file: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("sample.pdf"),
    config: ConfigFile = None,
) -> None:
    """Write a made-up scan to try scanfold with."""
    from scanfold.sample import sample_scan

    data = sample_scan()
    with file.open("xb") as target:
        target.write(data)


@command()
def separator(
    file: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("separator.pdf"),
    config: ConfigFile = None,
) -> None:
    """Write the sheet that splits a stack into documents."""
    from scanfold.cli.terminal import printable
    from scanfold.stack.sheet import separator_pdf

    data = separator_pdf()
    with file.open("xb") as target:
        target.write(data)
    print(f"Wrote {printable(str(file))}. Print it on both sides, and put one between documents.")


def main() -> None:
    """Run a command, and turn a foreseen error into one message and an exit status."""
    try:
        app(prog_name="scanfold")
    except UsageError as error:
        _fail(str(error), 2)
    except (DocumentError, TroubleError) as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 1)


def _fail(message: str, code: int) -> None:
    from scanfold.cli.terminal import printable

    print(f"scanfold: {printable(message)}", file=sys.stderr)
    sys.exit(code)
