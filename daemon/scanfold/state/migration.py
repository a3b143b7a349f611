"""Migrating the state that release 0.1.0 left: jobs/, review.jsonl and redo-*.json.

Each step can be cut short and done again. `read_job` and `review_entries` change nothing, so
commands can use them before the daemon has migrated.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from scanfold.disk import durable
from scanfold.disk.access import Access
from scanfold.disk.names import spelt
from scanfold.disk.permissions import ACL_ENTRY, ACL_HEADER, LIST, AclEntry, Permissions
from scanfold.disk.records import Record
from scanfold.disk.stamps import FolderId, Stamp
from scanfold.errors import DamageError
from scanfold.events import Entry, Event
from scanfold.job_inputs import Retry
from scanfold.model import Arrival, ArrivalState, Document, DocumentState, Part, PartKind, Plan
from scanfold.places import Delivery, Place
from scanfold.state import arrivals, damaged, documents
from scanfold.state.journal import Journal
from scanfold.types import Route

JOBS, JOB, REVIEW_LIST = "jobs", "job.json", "review.jsonl"
OldDelivery = tuple[Route, str, str]  # folder, name, checksum
ReviewLine = TypeAdapter(tuple[Route, str, int, str])  # folder, name, the report's size, why
STATES = {
    "taken": ArrivalState.TAKEN,
    "staged": ArrivalState.PLANNED,
    "delivered": ArrivalState.DELIVERED,
    "released": ArrivalState.RELEASED,
}


class OldJob(Record):
    """A job record of release 0.1.0."""

    format: int = 1
    id: str
    name: str
    path: str
    sha256: str
    stamp: tuple[int, int, int, int]  # inode, size, modified, changed
    size: int
    restrictions: list[tuple[int, int, int, str] | None]  # mode, owner, group, access list in hex
    home: tuple[int, int] | None
    stage: Literal["taken", "staged", "delivered", "released"]
    delivery: OldDelivery | None
    replaces: OldDelivery | None
    gone_since: float | None
    unremovable: bool
    given_up: bool
    deaths: dict[str, int]


class OldRetry(BaseModel):
    """A request from the old `scanfold retry`."""

    replaces: OldDelivery | None


def migrate(state: Path, journal: Journal) -> None:
    """Convert the files of release 0.1.0 in a state folder, if it has any."""
    for path in sorted(state.glob("redo-*.json")):
        _migrate_retry(state, path)
    if not (state / JOBS).is_dir() and not (state / REVIEW_LIST).exists():
        return
    for folder in sorted(state.glob(f"{JOBS}/*")):
        _migrate_job(state, folder)
    known = {entry.id for entry, _ in journal.entries()}
    upgraded = Entry(id="upgraded", time=journal.now(), event=Event.UPGRADED)
    for entry in [*review_entries(state), upgraded]:
        if entry.id not in known:
            journal.append(entry)
    (state / REVIEW_LIST).unlink(missing_ok=True)
    durable.remove_tree(state / JOBS)


def read_job(folder: Path) -> tuple[Arrival, Document | None] | None:
    """Return the arrival and the document that an old job becomes, or None if there is no job."""
    try:
        job = OldJob.read(folder / JOB)
        arrival = _arrival(job)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError:
        raise DamageError(f"{JOB} is damaged") from None
    return arrival, _document(job)


def review_entries(state: Path) -> Iterator[Entry]:
    """Yield the old list of doubtful deliveries as entries for the journal."""
    try:
        lines = (state / REVIEW_LIST).read_bytes().splitlines()
        time = datetime.fromtimestamp((state / REVIEW_LIST).stat().st_mtime, UTC)
    except FileNotFoundError:
        return
    for line in filter(bytes.strip, lines):
        try:
            folder, name, _, why = ReviewLine.validate_json(line)
        except ValueError:
            damaged.log.warning("damaged line skipped", file=str(state / REVIEW_LIST))
            continue
        yield Entry(
            id=f"review-{hashlib.sha256(line).hexdigest()[:16]}",
            time=time,
            event=Event.DELIVERED,
            name=name,
            delivery=Delivery(folder, name, sha256=""),
            status="review",
            why=why,
        )


def _migrate_job(state: Path, folder: Path) -> None:
    """Write the new records into an old job's folder, and then move it to arrivals/."""
    try:
        found = read_job(folder)
    except DamageError as error:
        damaged.set_aside(state, folder, str(error))
        return
    if found is None:
        durable.remove_tree(folder)
        return
    arrival, document = found
    arrival.write(folder / arrivals.RECORD)
    if document:
        document.write(documents.record_path(folder, document.id))
    durable.make_own_folder(state / arrivals.FOLDER)
    with (
        durable.opened_folder(folder.parent) as old,
        durable.opened_folder(state / arrivals.FOLDER) as new,
    ):
        durable.rename(old, folder.name, new, folder.name, replace=True)
        durable.sync(new)
    (state / arrivals.FOLDER / folder.name / JOB).unlink()


def _arrival(job: OldJob) -> Arrival:
    inode, _, modified, changed = job.stamp
    state = STATES[job.stage]
    if job.given_up and state is ArrivalState.TAKEN:
        state = ArrivalState.GIVEN_UP
    is_out = job.stage in ("delivered", "released")
    folders = tuple(entry and _permissions(*entry) for entry in job.restrictions)
    whole_file = Part(job.id, PartKind.WHOLE_FILE, replaces=0 if job.replaces else None)
    return Arrival(
        id=job.id,
        state=state,
        sha256=job.sha256,
        stamp=Stamp(inode, job.size, modified, changed),
        path=job.path,
        order=int(job.id.partition("-")[0]),
        place=Place(job.name, Access(folders)),
        inbox=FolderId(*job.home) if job.home else None,
        retry=Retry(replaces=Delivery(*job.replaces)) if job.replaces else None,
        plan=None if job.stage == "taken" else Plan((whole_file,)),
        deaths=job.deaths,
        deliveries=(Delivery(*job.delivery),) if job.delivery and is_out else (),
        gone_since=job.gone_since,
        unremovable=job.unremovable,
    )


def _document(job: OldJob) -> Document | None:
    """Return a record for an old job's staged delivery, or None if it had none staged."""
    if job.stage != "staged" or not job.delivery:
        return None
    delivery = Delivery(*job.delivery)
    failed = delivery.folder == "failed"
    entry = Entry(
        id=f"{job.id}-delivered",
        time=datetime.now(UTC),
        event=Event.FAILED if failed else Event.DELIVERED,
        name=spelt(job.name),
        sha256=job.sha256,
        delivery=delivery,
    )
    return Document(
        id=job.id,
        arrival=job.id,
        state=DocumentState.STAGED,
        delivery=delivery,
        replaces=Delivery(*job.replaces) if job.replaces else None,
        entry=entry,
    )


def _permissions(mode: int, uid: int, gid: int, acl: str) -> Permissions:
    entries = ACL_ENTRY.iter_unpack(bytes.fromhex(acl)[len(ACL_HEADER) :])
    return Permissions(LIST, mode, uid, gid, tuple(AclEntry(*entry) for entry in entries))


def _migrate_retry(state: Path, path: Path) -> None:
    """Replace an old request's file by one in the present format."""
    replaces = None
    try:
        old = OldRetry.model_validate(json.loads(path.read_bytes())).replaces
        replaces = Delivery(*old) if old else None
    except ValueError:
        damaged.set_aside(state, path, f"{path.name} is damaged")
    Retry(replaces=replaces).write(path.with_name(path.name.replace("redo-", "retry-")))
    with suppress(FileNotFoundError):
        path.unlink()
