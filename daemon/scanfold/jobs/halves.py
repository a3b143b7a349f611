"""The halves in collating folders: their order, whether two fit, and what each waits for."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from scanfold.disk.names import spelt
from scanfold.jobs.doubts import turn_of
from scanfold.state.arrival import Arrival, ArrivalState, Half

DIGITS = 20  # to which the numbers in names are padded, so that 10 comes after 9
FOR_BACKS = "waiting for its backs"
TOO_FEW_BACKS = "{} of {} backs; waiting for the rest"


def waiting_halves(arrivals: Iterable[Arrival]) -> dict[str, str]:
    """Say what each half that has no partner yet is waiting for, by its name in the inbox."""
    arrivals = list(arrivals)
    claimed = {one.pairing.partner for one in arrivals if one.pairing}
    halves = (one for one in arrivals if is_half(one) and one.id not in claimed)
    reasons: dict[str, str] = {}
    fronts: dict[str, Arrival] = {}
    for half in sorted(halves, key=place_in_queue):
        first = fronts.setdefault(folder_of(half.path), half)
        has, needs = half_of(half).pages, half_of(first).pages
        reasons[half.place.name] = TOO_FEW_BACKS.format(has, needs) if has < needs else FOR_BACKS
    return reasons


def misfit(fronts: Arrival, backs: Arrival) -> str:
    """Say why two files cannot be the two sides of one stack, if they cannot."""
    if fronts.owner != backs.owner or fronts.place.access != backs.place.access:
        return (
            "The file before or after it has another owner, or other readers. "
            "Give each person or scanner a folder of their own."
        )
    if not (half_of(fronts).is_plain and half_of(backs).is_plain):
        return "Signed and encrypted files are not merged."
    if half_of(fronts).pages != half_of(backs).pages:
        first, second = (spelt(PurePosixPath(one.place.name).name) for one in (fronts, backs))
        return (
            f"The fronts ({first}) and the backs ({second}) have {half_of(fronts).pages} and "
            f"{half_of(backs).pages} pages. Two sheets may have stuck together."
        )
    return ""


def place_in_queue(arrival: Arrival) -> tuple[float, int, str, int]:
    """Return a file's place in its queue. A retry knows its sides, and equal dates go by name."""
    if arrival.redo:
        return 0, 0, "", arrival.redo.source
    seen, modified, order = turn_of(arrival)
    stem = PurePosixPath(arrival.path).stem.casefold()
    return seen, modified, re.sub(r"\d+", lambda number: number[0].zfill(DIGITS), stem), order


def half_of(arrival: Arrival) -> Half:
    """Return what is known of an arrival that is, or was, a half."""
    assert arrival.half
    return arrival.half


def is_half(arrival: Arrival) -> bool:
    """Whether an arrival is one side of a stack, and is not in work."""
    return arrival.state is ArrivalState.HALF


def folder_of(path: str) -> str:
    """Return the folder of a path below the inbox."""
    return path.rpartition("/")[0]
