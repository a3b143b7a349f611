"""One file's way through a conversion: the daemon's steps, and then its place in the tree."""

import filecmp
import hashlib
import os
import stat
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from scanfold.config import Config
from scanfold.convert import placing
from scanfold.convert.ledger import Ledger, stamp_of
from scanfold.convert.placing import RefusedError
from scanfold.convert.tree import UNFINISHED, Entry, is_unfinished
from scanfold.errors import DamageError, DocumentError, TroubleError
from scanfold.records.arrival import Arrival, ArrivalState, Place, Stamp
from scanfold.report import Origin, Report, ReviewCode
from scanfold.steps.assemble import assemble
from scanfold.steps.describe import describe, describe_failure
from scanfold.steps.examine import classify, inspect
from scanfold.steps.extras import with_fields
from scanfold.steps.read import read_pages
from scanfold.steps.work import Work, WorkFiles
from scanfold.storage import durable, names
from scanfold.storage.access import Access
from scanfold.threads import in_thread
from scanfold.troubles import Troubles
from scanfold.workers.tasks import Executor

KEPT, WORK = "old-bytes", "work"
UNREAD = (
    "It stays as it is, since page {} could not be read. Raise the `limits`, and run this again."
)
SIGNED = "It is signed, and was left as it is: its scanned pages are not searchable."


@dataclass(frozen=True)
class Outcome:
    """What became of one file."""

    kind: Literal["converted", "unchanged", "done before", "failed"]
    why: str = ""  # somebody should look at it
    report: Report | None = None
    pages_read: int = 0
    was_kept: bool = False  # its old bytes lie in the ledger's folder


class Converter:
    """Converts in place, or into `out`, which stands for the source as a whole."""

    def __init__(
        self,
        config: Config,
        source: Path,
        out: Path | None,
        ledger: Ledger,
        executor: Executor,
        scratch: Path,
    ) -> None:
        self._config = config
        self._source = source
        self._out = out
        self._ledger = ledger
        self._executor = executor
        self._scratch = scratch
        self._troubles = Troubles(patient=False, quiet=True)
        self._is_tree = source.is_dir()

    def target(self, entry: Entry) -> Path:
        """Return where an entry is to lie."""
        if self._out is None:
            return entry.path
        return self._out / entry.name if self._is_tree else self._out

    def enter(self, folder: Entry) -> None:
        """Make a folder's copy, private until all is done, and clear what a crash left in it."""
        target = self.target(folder)
        if self._out and not os.path.lexists(target):
            self._ledger.note_folder(folder.name)
            target.mkdir(0o700)
        elif self._out:
            if target.is_symlink() or not target.is_dir():
                raise RefusedError(f"{target} is a link or a file, where a folder belongs.")
            mode = stat.S_IMODE(target.stat().st_mode)
            withheld = mode & ~folder.info.st_mode & 0o055  # its source keeps these readers out
            if withheld:
                target.chmod(mode & ~withheld)
        clear_unfinished(target)

    async def convert(self, entry: Entry) -> Outcome:
        """Convert or copy one file, unless that has been done."""
        is_there = self._out is None or os.path.lexists(self.target(entry))
        if is_there and self._ledger.stamp(entry.name) == stamp_of(entry.info):
            return Outcome("done before")
        stamp = stamp_of(entry.info)
        try:
            outcome = await self._convert(entry)
            is_replaced = self._out is None and entry.path.suffix.rstrip().lower() == ".pdf"
            if outcome.kind == "converted" and is_replaced:
                stamp = stamp_of(entry.path.lstat())
        except (RefusedError, DamageError) as error:
            outcome = Outcome("failed", str(error))
        except OSError as error:
            if error.errno in durable.FULL:
                raise
            outcome = Outcome("failed", f"{error.strerror}.")
        except TroubleError:
            if await in_thread(partial(_is_sound, entry)):
                raise  # then the fault is not this file's, and the next would meet it too
            outcome = Outcome("failed", "It was changed meanwhile, or cannot be read.")
        is_final = outcome.kind != "failed"
        self._ledger.note(entry.name, stamp if is_final else "", outcome.why)
        return outcome

    async def _convert(self, entry: Entry) -> Outcome:
        is_image = not entry.path.name.rstrip().lower().endswith(".pdf")
        beside = self._pdf_of_image(entry)
        if not entry.is_document or (is_image and self._is_ours(beside, entry)):
            await self._copy(entry)
            return Outcome("unchanged")
        if is_image and self._is_tree and os.path.lexists(f"{entry.path}.pdf"):
            await self._copy(entry)
            return Outcome(
                "unchanged", f"{entry.path.name}.pdf is there already, so none was made."
            )
        target = self.target(entry)
        is_made = self._out and not is_image and self._is_ours(target, entry)
        if is_made and target.lstat().st_size != entry.info.st_size:  # else it is a mere copy
            return Outcome("done before")  # just before a crash
        entry.path.open("rb").close()  # here it is this file's failure, and no trouble of ours
        key = hashlib.sha256(os.fsencode(f"{entry.name} {stamp_of(entry.info)}")).hexdigest()[:24]
        files = WorkFiles(entry.path, self._ledger.folder / WORK / key, self._scratch / key)
        files.folder.mkdir(0o700, parents=True, exist_ok=True)
        work = Work(entry.name, self._config, files, self._executor, self._troubles)
        work.progress.is_backlog = True
        pdf, outcome = await self._made(work, entry)
        if pdf is None or (is_image and self._is_tree):
            await self._copy(entry)
        if pdf and is_image:
            await self._place(pdf, beside, entry)
        elif pdf and self._out:
            await self._place(pdf, self.target(entry), entry)
        elif pdf:
            was_kept = await in_thread(partial(self._replace, entry, pdf, key))
            outcome = Outcome(
                "converted", outcome.why, outcome.report, outcome.pages_read, was_kept
            )
        durable.remove_tree(files.scratch)
        if outcome.kind != "failed" or not outcome.pages_read:  # or the next run goes on from those
            durable.remove_tree(files.folder)
        return outcome

    async def _made(self, work: Work, entry: Entry) -> tuple[Path | None, Outcome]:
        """Return the searchable PDF, if it differs from the file."""
        began, found = time.monotonic(), None
        arrival = await in_thread(partial(_as_arrival, entry))
        try:
            found = await inspect(work)
            verdicts = await classify(work, found)
            is_left = found.signed and any(one.page.needs_ocr for one in verdicts)
            results = {} if is_left else await read_pages(work, found, verdicts)
            draft = await with_fields(work, await assemble(work, found, verdicts, results))
        except DocumentError as error:
            report = describe_failure(work, arrival, found, error, time.monotonic() - began).report
            return None, Outcome("failed", error.message, _named(report, entry.name))
        if is_left:
            draft = draft.with_concern(ReviewCode.SIGNED, SIGNED)
        parcel = await describe(work, [(arrival, found)], draft, time.monotonic() - began)
        is_new = draft.pdf != entry.path
        name = entry.name if found.format == "pdf" else f"{entry.name}.pdf"
        report = _named(parcel.report, name)
        unread = [str(one.page) for one in report.review if one.code is ReviewCode.PAGE_FAILED]
        if unread:
            return None, Outcome("failed", UNREAD.format(", ".join(unread)), report, len(results))
        outcome = Outcome("converted" if is_new else "unchanged", report.why, report, len(results))
        return draft.pdf if is_new else None, outcome

    def _pdf_of_image(self, entry: Entry) -> Path:
        target = self.target(entry)
        return target if self._out and not self._is_tree else Path(f"{target}.pdf")

    def _is_ours(self, target: Path, entry: Entry) -> bool:
        """Whether a file has the very date that we give to what we make of this one."""
        return os.path.lexists(target) and target.lstat().st_mtime_ns == entry.info.st_mtime_ns

    async def _copy(self, entry: Entry) -> None:
        target = self.target(entry)
        is_named_pdf = not self._is_tree and target.suffix.lower() != entry.path.suffix.lower()
        if self._out is None or is_named_pdf or self._is_ours(target, entry):
            return
        if stat.S_ISREG(entry.info.st_mode):
            await self._place(entry.path, target, entry)
        elif not stat.S_ISLNK(entry.info.st_mode):
            raise RefusedError("It is a special file, and was not copied.")
        elif not os.path.lexists(target):
            target.symlink_to(entry.path.readlink())

    async def _place(self, data: Path, target: Path, entry: Entry) -> None:
        """Only a mere copy gives way, or what we made of an earlier version if it is untouched."""
        earlier = (self._ledger.stamp(entry.name) or " ").split(" ")[1]

        def may_replace() -> bool:
            placing.check_unchanged(entry.path, entry.info)
            if not os.path.lexists(target) or target.is_symlink():
                return False
            is_copy = target.is_file() and filecmp.cmp(target, entry.path, shallow=False)
            return is_copy or str(target.lstat().st_mtime_ns) == earlier

        await in_thread(partial(placing.place, data, target, entry.path, False, may_replace))

    def _replace(self, entry: Entry, pdf: Path, key: str) -> bool:
        """Return whether the old bytes had to be kept elsewhere."""
        is_kept = not placing.begins_with(pdf, entry.path)
        if is_kept:
            copy = self._ledger.folder / KEPT / entry.name
            if copy.exists():
                copy = copy.with_name(
                    f"{names.shortened(names.spelt(copy.stem), key + '-.pdf')}-{key}.pdf"
                )
            copy.parent.mkdir(0o700, parents=True, exist_ok=True)
            placing.place(entry.path, copy, entry.path, False, lambda: key in copy.name)
        is_unchanged = partial(placing.is_unchanged, entry.path, entry.info)
        placing.place(pdf, entry.path, entry.path, True, is_unchanged)
        return is_kept


def clear_unfinished(folder: Path) -> None:
    """Remove the files that a killed run did not get to put in place."""
    for path in filter(is_unfinished, folder.glob(f"{UNFINISHED}*")):
        path.unlink()


def _is_sound(entry: Entry) -> bool:
    with suppress(OSError, RefusedError), entry.path.open("rb") as file:
        placing.check_unchanged(entry.path, entry.info)
        return durable.content_of(file).size == entry.info.st_size
    return False


def _as_arrival(entry: Entry) -> Arrival:
    """A report's source is described from an arrival."""
    with entry.path.open("rb") as file:
        sha256 = durable.content_of(file).sha256
    place, stamp = Place(entry.name, Access()), Stamp.of(entry.info)
    return Arrival(
        id="",
        state=ArrivalState.TAKEN,
        sha256=sha256,
        stamp=stamp,
        path=entry.name,
        order=0,
        place=place,
    )


def _named(report: Report, name: str) -> Report:
    output = report.output.model_copy(update={"name": names.spelt(name)})
    origins = (Origin(source=0, page=page.number) for page in report.pages)
    pages = (
        page.model_copy(update={"origin": one})
        for page, one in zip(report.pages, origins, strict=True)
    )
    return report.model_copy(update={"output": output, "pages": tuple(pages)})
