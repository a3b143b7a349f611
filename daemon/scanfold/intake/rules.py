"""When is a file ready? Pure rules from what is known about a path to what is due next, and when."""

from enum import Enum, auto
from typing import NamedTuple

from scanfold.config import Intake
from scanfold.storage.jobs import Job, Stamp

OUTAGE_SECONDS = 30 * 86400  # how long a delivered file that may only be out of reach is remembered


class Step(Enum):
    TAKE = auto()
    GIVE_UP = auto()
    RELEASE = auto()


class Due(NamedTuple):
    step: Step
    quiet_seconds: float


def next_step(stamp: Stamp, job: Job | None, times: Intake) -> Due | None:
    if not stamp.size:
        return None  # a placeholder: the scanner fills it or deletes it
    if job is None or job.stamp != stamp or job.gone_since is not None or job.stage == "released":
        return Due(Step.TAKE, times.settle_seconds)
    if job.phase == "incomplete":
        return Due(Step.GIVE_UP, times.give_up_seconds)
    if job.phase == "done":
        return Due(Step.RELEASE, times.linger_seconds)
    return None


def is_spent(job: Job, following: Job) -> bool:
    """Whether a version that is no longer the file in the inbox has any use left."""
    return job.stage == "released" or (job.phase == "done" and following.phase == "done")


def is_overtaken(job: Job, latest: Job, gone: bool) -> bool:
    """Whether it is time to ask if an incomplete version lives on in the latest. A restarted upload may catch up."""
    return job.phase == "incomplete" and (gone or latest.size >= job.size or latest.phase == "done")


def remembered_for(job: Job, inbox: tuple[int, ...] | None, times: Intake) -> float:
    """How long to keep the record of a delivered file that is missing. An unmounted inbox looks like an empty one."""
    if job.stage == "released":
        return 0
    return (
        max(times.linger_seconds, 2 * times.settle_seconds) if job.home == inbox else OUTAGE_SECONDS
    )


def may_be_renamed(job: Job, path: str, stamp: Stamp) -> bool:
    """A file keeps its identity under a new name in its folder, or when that folder is renamed."""
    same_folder = path.rpartition("/")[0] == job.path.rpartition("/")[0]
    return stamp[:3] == job.stamp[:3] and (same_folder or stamp.changed == job.stamp.changed)
