"""When is an inbox file ready to be copied, and when may it be removed?

These functions only decide, and touch no file. The "versions" of a path are the arrivals that were
copied from it, oldest first.
"""

from collections.abc import Sequence
from enum import Enum
from itertools import takewhile
from typing import NamedTuple

from scanfold.config import Intake
from scanfold.disk.stamps import FolderId, Stamp
from scanfold.messages import Waiting
from scanfold.model import Arrival, ArrivalState, Touch

OUTAGE_SECONDS = 30 * 86400  # how long a delivered file is remembered while its share may be down
LEAST_OPEN_SECONDS = 60  # a stalled writer gets this long, whatever `give_up_seconds` says


class Step(Enum):
    """What is next for a file in the inbox. The value says what it is waiting for."""

    TAKE = Waiting.BEING_WRITTEN
    AWAIT_WRITER = Waiting.HELD_OPEN
    GIVE_UP = Waiting.INCOMPLETE
    REMOVE = Waiting.LINGERING


class Due(NamedTuple):
    """A step, and for how long the file has to stay unchanged before it."""

    step: Step
    quiet_seconds: float


def next_step(stamp: Stamp, latest: Arrival | None, times: Intake) -> Due | None:
    """Return the next step for a file, or None while it is empty or its job is running."""
    if not stamp.size:
        return None  # a placeholder: the scanner fills it or deletes it
    if latest is None or not is_current(latest, stamp):
        return Due(Step.TAKE, times.settle_seconds)
    if latest.state is ArrivalState.OPEN:
        return Due(Step.AWAIT_WRITER, 0)
    if latest.state is ArrivalState.INCOMPLETE:
        return Due(Step.GIVE_UP, times.give_up_seconds)
    if latest.state is ArrivalState.DELIVERED:
        return Due(Step.REMOVE, times.linger_seconds if latest.may_linger else 0)
    return None


def is_current(arrival: Arrival, stamp: Stamp) -> bool:
    """Whether an arrival was copied from the file as it is now."""
    has_left = arrival.gone_since is not None or arrival.state is ArrivalState.RELEASED
    return arrival.stamp == stamp and not has_left


def has_stalled_open(quiet_seconds: float, times: Intake) -> bool:
    """Whether a file has been open and unchanged for so long that it is processed as it is."""
    return quiet_seconds >= max(times.give_up_seconds, LEAST_OPEN_SECONDS)


def touch_of(arrival: Arrival, stamp: Stamp) -> Touch | None:
    """Return what happened to a file whose stamp has changed, but whose bytes have not.

    None means that the file is to be processed again, as a new arrival.
    """
    old = arrival.stamp
    same_file = stamp.file_id == old.file_id
    if stamp.has_contents_of(old) and stamp.changed == old.changed:
        return Touch.NONE  # only the inode may differ, as after its share was mounted again
    if not arrival.is_delivered:  # while it is PLANNED, some documents may be out already
        return Touch.ATTRIBUTES if arrival.state is ArrivalState.PLANNED else Touch.NONE
    if arrival.gone_since is not None:
        return None  # it had left the inbox, and was put in a second time
    if same_file and stamp.links != old.links:
        return Touch.NONE
    if arrival.has_failed:
        return None  # touching a failed file is how people ask for another try
    is_only_redated = stamp.inode == old.inode and not is_delivered_unchanged(arrival)
    return Touch.ATTRIBUTES if same_file or is_only_redated else Touch.REWRITTEN


def is_delivered_unchanged(arrival: Arrival) -> bool:
    """Whether an arrival was delivered byte for byte, so that originals/ has no copy of it."""
    return any(delivery.sha256 == arrival.sha256 for delivery in arrival.known_deliveries)


def may_have_moved(arrival: Arrival, stamp: Stamp) -> bool:
    """Whether a file with an arrival's inode, size and date may be that arrival's file, moved."""
    if arrival.state is ArrivalState.RELEASED:
        return False
    came_again = arrival.gone_since is not None and stamp.changed != arrival.stamp.changed
    return not (arrival.is_delivered and came_again)


def may_have_been_copied(arrival: Arrival) -> bool:
    """Whether a new file with a missing arrival's bytes counts as moved, and not as a new scan."""
    if arrival.state is ArrivalState.DELIVERED:
        return arrival.gone_since is None and not arrival.has_failed
    return arrival.needs_work or arrival.state is ArrivalState.HALF


def obsolete_versions(versions: Sequence[Arrival]) -> list[Arrival]:
    """Return the earlier versions of a path that can be dropped.

    The last of the leading delivered versions is kept, since the next version may continue it.
    """
    settled = list(takewhile(lambda version: version.is_delivered, versions))
    released = [version for version in versions[:-1] if version.state is ArrivalState.RELEASED]
    return list(dict.fromkeys([*settled[:-1], *released]))


def was_overwritten(arrival: Arrival) -> bool:
    """Whether a later version overwrote a delivered file before we removed it from the inbox."""
    is_lingering = arrival.state is ArrivalState.DELIVERED and arrival.gone_since is None
    return is_lingering and not arrival.unremovable


def versions_to_settle(versions: Sequence[Arrival], is_gone: bool) -> list[Arrival]:
    """Return the unfinished earlier versions that can now be compared with the later ones.

    The comparison shows whether the upload went on, or another scan overwrote it.
    """
    latest = versions[-1]

    def is_due(arrival: Arrival) -> bool:
        caught_up = latest.stamp.size >= arrival.stamp.size  # an upload may have started again
        return arrival.state is ArrivalState.OPEN or is_gone or caught_up or latest.is_delivered

    return [version for version in versions[:-1] if version.is_unfinished and is_due(version)]


def remembered_for(arrival: Arrival, inbox: FolderId | None, times: Intake) -> float:
    """Return for how many seconds to remember a delivered file that is missing from the inbox.

    An unmounted inbox looks empty too, and its files must not be delivered again when it is back.
    """
    if arrival.state is ArrivalState.RELEASED:
        return 0
    if arrival.inbox != inbox:
        return OUTAGE_SECONDS
    return max(times.linger_seconds, 2 * times.settle_seconds)
