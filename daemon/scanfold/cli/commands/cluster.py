"""The commands below `scanfold cluster`: certificates, scheduler and worker."""

from pathlib import Path
from typing import Annotated

import typer

from scanfold.cli.commands.options import ConfigFile, load


def certificates(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make the certificates that every machine of a cluster needs."""
    from scanfold.workers.cluster.security import make_certificates

    make_certificates(folder)
    print("Copy this folder to each machine. Whoever has it can run code on all of them.")


def scheduler(config: ConfigFile = None) -> None:
    """Run the scheduler, on cluster.address."""
    from scanfold.workers.cluster import members

    members.run(members.serve_scheduler(load(config)))


def worker(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="This machine's, as the scheduler reaches it.")
    ],
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0: any.")] = 8790,
    config: ConfigFile = None,
) -> None:
    """Read pages for the scheduler at cluster.address."""
    from scanfold.workers.cluster import members

    members.run(members.serve_worker(load(config), host, port))
