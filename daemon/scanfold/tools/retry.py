"""`scanfold retry`: choosing the files. jobs/retry.py says what then happens to each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scanfold.catalogue.row import Spot
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.errors import TroubleError
from scanfold.jobs.retry import NotRetriedError, put_back
from scanfold.state import layout
from scanfold.tools.lookup import catalogue_for_command, is_named, only_one
from scanfold.types import Route


class Retried(NamedTuple):
    """What became of one file, or of a name that fits none."""

    name: str
    in_inbox: Sequence[str] = ()  # the copies that were put there
    why_not: str = ""
    is_unknown: bool = False


def retry(config: Config, wanted: Sequence[str], review: bool) -> Iterator[Retried]:
    """Put the failed files back in the inbox, or with `review` the doubtful ones.

    `wanted` names some of them; if it is empty, all are meant. A name that fits two is refused.
    """
    updater = catalogue_for_command(config)
    layout.check_is_root(config)
    routes: tuple[Route, ...] = ("text", "processed") if review else ("failed",)
    found = sorted(
        Spot(route, entry.path)
        for route in {updater.trees.route_of[route] for route in routes}
        for entry in delivered.documents(config.folder(route))
        if not wanted or any(is_named(config.folder(route), entry.path, name) for name in wanted)
    )
    if review:
        reports = ((spot, updater.trees.report_at(spot)) for spot in found)
        found = [spot for spot, report in reports if report and report.status == "review"]
    unknown = []
    for name in wanted:
        fitting = [spot for spot in found if is_named(config.folder(spot.folder), spot.name, name)]
        if fitting:
            only_one(name, list(map(updater.trees.path, fitting)))
        else:
            unknown.append(Retried(name, is_unknown=True))
    yield from unknown
    updater.update()
    for spot in found:
        with updater.opened() as catalogue:
            row = catalogue.rows.at(spot)
        try:
            yield Retried(spot.name, put_back(config, *spot, row))
        except (NotRetriedError, TroubleError, OSError) as error:
            yield Retried(spot.name, why_not=getattr(error, "strerror", None) or str(error))
