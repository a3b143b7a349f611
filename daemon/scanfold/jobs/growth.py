"""Is a changed inbox file the same scan continued, or another document under the same name?

This is the only place that decides it: for an unfinished upload by its bytes, and for a whole file
by its pages.
"""

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from scanfold.disk import durable
from scanfold.errors import DamageError, DocumentError
from scanfold.model import Arrival, ArrivalState, EarlierResult
from scanfold.places import Delivery
from scanfold.state.journal import Journal
from scanfold.steps.examine import inspect
from scanfold.steps.work import Work, WorkFiles
from scanfold.workers import tasks

BLOCK = 4096
PLACEHOLDERS = b" 0123456789"  # what a scanner overwrites once it knows a length or a page count
MOST_PATCHED = 64  # bytes; if more differ, they are another document's figures


class ByteChange(Enum):
    """What has become of an unfinished upload, from the best case to the worst."""

    WENT_ON = auto()  # a later file has all its bytes, leaving aside unwritten zeros
    PATCHED = auto()  # all but a few digits: probably the same upload, but that is not certain
    OVERWRITTEN = auto()


def outcome_of(upload: Path, later_files: Sequence[Path]) -> ByteChange:
    """Compare an unfinished upload's snapshot with later ones, and return the best outcome.

    Two documents from one template have nearly all their bytes in common, so every byte counts.
    """
    outcomes = set()
    for later in later_files:
        with suppress(FileNotFoundError):
            outcomes.add(_compare_bytes(upload, later))
    return next((best for best in ByteChange if best in outcomes), ByteChange.OVERWRITTEN)


async def continues(work: Work, earlier: Arrival, earlier_files: WorkFiles) -> bool:
    """Whether the file in work holds all that an earlier version did, and more."""
    with suppress(DocumentError, DamageError):
        if earlier.has_failed or earlier.was_open:  # it may not open, so compare the bytes
            outcome = await work.use_file(outcome_of, earlier_files.source, [work.files.source])
            if outcome is ByteChange.WENT_ON or earlier.has_failed:
                return outcome is ByteChange.WENT_ON
        is_image = await work.use_file(earlier_files.converted.exists)
        pdf = earlier_files.converted if is_image else earlier_files.source
        # Fronts that are only saved again count too, or they would be taken for their own backs.
        least_added = 0 if earlier.state is ArrivalState.HALF else 1
        found = await inspect(work)
        return await work.run(tasks.Continues(work.config, pdf, found.pdf, least_added), 1)
    return False


def results_of(earlier: Arrival, journal: Journal) -> tuple[EarlierResult, ...]:
    """Return the results of a delivered version, which the longer one may replace. This blocks."""
    assert earlier.plan
    results = []
    for part, delivered in zip(earlier.plan.parts, earlier.deliveries, strict=False):
        delivery = delivered and _latest(delivered, earlier, journal, earlier.journal_offset)
        has_failed = delivery is not None and delivery.folder == "failed"
        edited_into = _edits_of(delivery, journal, earlier.journal_offset) if delivery else ()
        is_sound = not (earlier.was_open or has_failed)
        results.append(EarlierResult(delivery, part, is_sound, edited_into))
    return tuple(results)


def _latest(delivery: Delivery, arrival: Arrival, journal: Journal, offset: int) -> Delivery:
    """Return what retries and corrections have made of one of an arrival's deliveries."""
    for entry, end in journal.entries(offset, holding=delivery.sha256):
        if entry.replaces == delivery.sha256 and entry.delivery and not entry.edit:
            return _latest(entry.delivery, arrival, journal, end)
        renamed = entry.corrected if entry.name == arrival.source_name else None
        if renamed and renamed.sha256 == delivery.sha256:
            delivery = renamed
    return delivery


def _edits_of(delivery: Delivery, journal: Journal, offset: int) -> tuple[Delivery, ...]:
    """Return the documents that people's edits have made of a delivery, directly or not."""
    ids = {
        entry.document
        for entry, _ in journal.entries(offset, holding=delivery.sha256)
        if entry.delivery and entry.delivery.sha256 == delivery.sha256
    }
    return tuple(
        entry.delivery
        for entry, _ in journal.entries(offset, holding="edit")
        if entry.delivery and entry.edit and any(old.id in ids for old in entry.edit.versions)
    )


def _compare_bytes(upload: Path, later: Path) -> ByteChange:
    patched = 0
    with upload.open("rb") as old, later.open("rb") as new:
        for chunk in durable.chunks(old):
            lost = _lost_bytes(chunk, new.read(len(chunk)))
            patched += len(lost)
            if lost.strip(PLACEHOLDERS) or patched > MOST_PATCHED:
                return ByteChange.OVERWRITTEN
    return ByteChange.PATCHED if patched else ByteChange.WENT_ON


def _lost_bytes(old: bytes, new: bytes) -> bytes:
    """Return the non-zero bytes of `old` that `new` lacks, stopping once they are too many."""
    lost, new = b"", new.ljust(len(old), b"\0")
    for start in range(0, len(old), BLOCK):
        before, after = old[start : start + BLOCK], new[start : start + BLOCK]
        if before != after and any(before):
            lost += bytes(a for a, b in zip(before, after, strict=True) if a and a != b)
        if len(lost) > MOST_PATCHED:
            break
    return lost
