"""The arguments and options that several commands share, and the loading of the config."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from scanfold.config import Config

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


def load(path: Path | None, root: Path | None = None) -> "Config":
    """Set up the log, and read the config."""
    from scanfold import config_file, logs

    logs.configure()
    return config_file.load(path, root)


def load_for(file: Path, path: Path | None, root: Path | None) -> tuple["Config", Path]:
    """Return the config, and the path of a file that may be named as `status` shows it."""
    from scanfold.tools.lookup import named_file

    config = load(path, root)
    return config, named_file(config, file)
