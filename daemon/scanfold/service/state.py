"""What the daemon is doing now: for `scanfold status`, systemd, the progress bar and the metrics."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from scanfold.config import Config
from scanfold.storage import durable
from scanfold.storage.names import spelt

if TYPE_CHECKING:
    from scanfold.intake.keeper import Keeper
    from scanfold.intake.ledger import Ledger
    from scanfold.troubles import Troubles

LISTED = 200  # names a list; the counts are always whole


@dataclass(frozen=True)
class State:
    troubles: list[str] = field(default_factory=list)
    waiting: list[dict[str, str]] = field(default_factory=list)
    working: list[dict[str, str | int]] = field(default_factory=list)
    left_alone: list[dict[str, str]] = field(default_factory=list)
    left_alone_count: int = 0
    arriving_count: int = 0  # waiting, and not delivered yet
    lingering_count: int = 0
    working_count: int = 0
    oldest_seconds: float = field(default=0, compare=False)

    def summary(self) -> str:
        counts = f"{self.working_count} in work, {self.arriving_count} arriving, {self.lingering_count} lingering"
        return " ".join(f"{self.troubles[0]} {counts}".split()) if self.troubles else counts


def listed(reasons: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": spelt(path), "why": why} for path, why in islice(reasons.items(), LISTED)]


def gather(keeper: "Keeper", ledger: "Ledger", troubles: "Troubles") -> State:
    reasons = keeper.waiting()
    lingering = {
        path
        for path in reasons
        if (job := ledger.latest(path))
        and job.is_delivered
        and job.stamp == keeper.listing.files[path]
    }
    waiting = sorted(reasons, key=lambda path: (path in lingering, path))[:LISTED]
    jobs = sorted(
        (job for job in ledger if job.phase not in ("done", "incomplete")),
        key=lambda job: job.phase == "queued",
    )
    return State(
        troubles=troubles.current,
        waiting=listed({path: reasons[path] for path in waiting}),
        working=[
            {
                "name": spelt(job.name),
                "step": job.phase,
                "pages_read": job.pages_read[0],
                "pages_to_read": job.pages_read[1],
            }
            for job in jobs[:LISTED]
        ],
        left_alone=listed(left_alone := keeper.listing.left_alone()),
        left_alone_count=len(left_alone),
        arriving_count=len(reasons) - len(lingering),
        lingering_count=len(lingering),
        working_count=len(jobs),
        oldest_seconds=round(keeper.oldest_wait(), 1),
    )


def save(config: Config, state: State) -> None:
    with suppress(OSError):  # on a full disk, the log and systemd's status text still tell
        durable.write(config.folder("state") / "status.json", json.dumps(asdict(state)).encode())


def load(config: Config) -> State:
    try:
        return State(**json.loads((config.folder("state") / "status.json").read_bytes()))
    except FileNotFoundError:
        return State()
