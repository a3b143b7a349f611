"""When is a file ready, and when may it go? Pure rules, from what is known to what is due."""

from collections.abc import Sequence
from enum import Enum
from itertools import takewhile
from typing import NamedTuple

from scanfold.config import Intake
from scanfold.disk.stamps import FolderId, Stamp
from scanfold.messages import Waiting
from scanfold.model import Arrival, ArrivalState, Touch

OUTAGE_SECONDS = 30 * 86400  # how long a delivered file that may only be out of reach is remembered
LEAST_OPEN_SECONDS = 60  # a stalled writer gets this long, whatever `give_up_seconds` says


class Step(Enum):
    """What is next for a file in the inbox. The value says what it is waiting for."""

    TAKE = Waiting.BEING_WRITTEN
    AWAIT_WRITER = Waiting.HELD_OPEN
    GIVE_UP = Waiting.INCOMPLETE
    RELEASE = Waiting.LINGERING


class Due(NamedTuple):
    """A step, and how long the file has to be quiet first."""

    step: Step
    quiet_seconds: float


def next_step(stamp: Stamp, latest: Arrival | None, times: Intake) -> Due | None:
    """Return what is to be done with a file; None while it is empty or in work."""
    if not stamp.size:
        return None  # a placeholder: the scanner fills it or deletes it
    if latest is None or not is_current(latest, stamp):
        return Due(Step.TAKE, times.settle_seconds)
    if latest.state is ArrivalState.OPEN:
        return Due(Step.AWAIT_WRITER, 0)
    if latest.state is ArrivalState.INCOMPLETE:
        return Due(Step.GIVE_UP, times.give_up_seconds)
    if latest.state is ArrivalState.DELIVERED:
        return Due(Step.RELEASE, times.linger_seconds)
    return None


def is_current(arrival: Arrival, stamp: Stamp) -> bool:
    """Whether an arrival stands for the file as it is now."""
    is_over = arrival.gone_since is not None or arrival.state is ArrivalState.RELEASED
    return arrival.stamp == stamp and not is_over


def has_stalled_open(quiet_seconds: float, times: Intake) -> bool:
    """Whether a file that its writer never closes should go to work as it is."""
    return quiet_seconds >= max(times.give_up_seconds, LEAST_OPEN_SECONDS)


def touch_of(arrival: Arrival, stamp: Stamp) -> Touch | None:
    """Judge a file that has an arrival's bytes under another stamp. None makes it a new arrival."""
    old = arrival.stamp
    same_file = stamp.file_id == old.file_id
    if stamp.has_contents_of(old) and stamp.changed == old.changed:
        return Touch.NONE  # at most its share has been mounted again, with other inodes
    if not arrival.is_delivered:  # but a document may be out before the arrival's record says so
        return Touch.ATTRIBUTES if arrival.state is ArrivalState.PLANNED else Touch.NONE
    if arrival.gone_since is not None:
        return None  # dropped in a second time
    if same_file and stamp.links != old.links:
        return Touch.NONE
    if arrival.has_failed:
        return None  # that is how people ask for another try
    is_only_redated = stamp.inode == old.inode and not is_delivered_unchanged(arrival)
    return Touch.ATTRIBUTES if same_file or is_only_redated else Touch.REWRITTEN


def is_delivered_unchanged(arrival: Arrival) -> bool:
    """Whether a delivery is the only place where an arrival's own bytes are kept."""
    return any(delivery.sha256 == arrival.sha256 for delivery in arrival.known_deliveries)


def may_have_moved(arrival: Arrival, stamp: Stamp) -> bool:
    """Whether a file that has an arrival's inode, size and date is still that arrival's."""
    if arrival.state is ArrivalState.RELEASED:
        return False
    came_again = arrival.gone_since is not None and stamp.changed != arrival.stamp.changed
    return not (arrival.is_delivered and came_again)


def may_have_been_copied(arrival: Arrival) -> bool:
    """Whether a new file with the bytes of a missing one is that one, and no second drop."""
    if arrival.state is ArrivalState.DELIVERED:
        return arrival.gone_since is None and not arrival.has_failed
    return arrival.needs_work or arrival.state is ArrivalState.HALF


def spent(versions: Sequence[Arrival]) -> list[Arrival]:
    """Return the earlier versions of a path that nothing will be compared with any more."""
    settled = list(takewhile(lambda one: one.is_delivered, versions))
    released = [one for one in versions[:-1] if one.state is ArrivalState.RELEASED]
    return list(dict.fromkeys([*settled[:-1], *released]))


def was_overwritten(arrival: Arrival) -> bool:
    """Of a version that is being forgotten: whether only our snapshot is left of its file."""
    is_lingering = arrival.state is ArrivalState.DELIVERED and arrival.gone_since is None
    return is_lingering and not arrival.unremovable


def overtaken(versions: Sequence[Arrival], is_gone: bool) -> list[Arrival]:
    """Return the unfinished versions of which it is time to ask whether they live on."""
    latest = versions[-1]

    def is_due(arrival: Arrival) -> bool:
        caught_up = latest.stamp.size >= arrival.stamp.size  # an upload may have started again
        return arrival.state is ArrivalState.OPEN or is_gone or caught_up or latest.is_delivered

    return [one for one in versions[:-1] if one.is_unfinished and is_due(one)]


def remembered_for(arrival: Arrival, inbox: FolderId | None, times: Intake) -> float:
    """How long to remember a delivered file that is missing. An unmounted inbox looks empty too."""
    if arrival.state is ArrivalState.RELEASED:
        return 0
    if arrival.inbox != inbox:
        return OUTAGE_SECONDS
    return max(times.linger_seconds, 2 * times.settle_seconds)
