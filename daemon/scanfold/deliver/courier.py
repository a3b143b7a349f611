"""Delivering a parcel exactly once.

Everything is first staged in a private folder inside the target folder, and the job's record says so. From then on,
a staging folder without its document proves that the document went out, even if somebody has since moved it away.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from scanfold.config import Config
from scanfold.deliver import originals, review_list
from scanfold.deliver.parcel import Parcel
from scanfold.report import Report, Superseded
from scanfold.storage import access, durable, layout, names
from scanfold.storage.jobs import Delivery, Job, Jobs

DOCUMENT, REPORT, TEXT = "document", "report", "text"  # names in the staging folder


class Courier:
    """Its methods block. One thread calls them all, so that no two deliveries pick the same name."""

    def __init__(self, config: Config, jobs: Jobs) -> None:
        self._config = config
        self._jobs = jobs
        self._taken = names.TakenNames()

    def deliver(self, job: Job, parcel: Parcel, earlier: Job | None = None) -> Report | None:
        """Deliver, in the place of `earlier`'s delivery if given. None means that an earlier attempt got through."""
        if job.stage != "taken" and self.resume(job):
            return None
        if earlier and not self._jobs.source(earlier).exists():
            earlier = None  # it could not be kept in originals/, so its delivery stays
        job.restrictions = access.tightened(
            self._config.folder("inbox"), job.name, job.restrictions
        )
        report = self._with_originals(job, parcel, earlier)
        replaces = earlier.delivery if earlier else job.replaces
        if report.status == "failed" and replaces and replaces.folder != "failed":
            replaces = None  # a failure never takes the place of a good delivery
        while True:
            with self._folder(job, report.output.folder) as folder:
                self._taken.refresh(folder)
                stem = self._choose_stem(job, folder, parcel, replaces)
                staged = self._stage(job, folder, parcel, report, stem)
                delivery = Delivery(staged.output.folder, staged.output.name, staged.output.sha256)
                self._jobs.save(job, stage="staged", delivery=delivery, replaces=replaces)
                published = self._publish(job, folder, delivery)
                self._taken.add(
                    folder,
                    stem + parcel.extension,
                    stem + ".json",
                    *[stem + ".txt"] * (parcel.text is not None),
                )
            if published:
                return staged

    def resume(self, job: Job) -> bool:
        """Finish or undo what a crash or an error cut short. Return whether the job is delivered now."""
        if job.stage == "staged" and job.delivery:
            with self._folder(job, job.delivery.folder) as folder:
                self._publish(job, folder, job.delivery)
        for name in layout.OUTPUTS:
            with (
                suppress(OSError),
                access.below(self._config.folder(name), names.split(job.name)[0]) as folders,
            ):
                (durable.remove if name == "originals" else _clear)(
                    folders[-1], names.PRIVATE + job.id
                )
        return job.is_delivered

    def rest(self) -> None:
        self._taken.clear()

    def _with_originals(self, job: Job, parcel: Parcel, earlier: Job | None) -> Report:
        report, top = parcel.report, self._config.folder("originals")
        if parcel.changed:
            original = originals.keep(top, job, self._jobs.source(job), self._taken)
            report = report.model_copy(
                update={"source": report.source.model_copy(update={"original": original})}
            )
        if earlier and earlier.delivery:
            original = originals.keep(top, earlier, self._jobs.source(earlier), self._taken)
            report = report.model_copy(
                update={"supersedes": Superseded(**earlier.delivery._asdict(), original=original)}
            )
        return report

    def _choose_stem(self, job: Job, folder: int, parcel: Parcel, replaces: Delivery | None) -> str:
        folders, stem, _ = names.split(job.name)
        extensions = [parcel.extension, ".json", *[".txt"] * (parcel.text is not None)]
        if replaces and replaces.folder == parcel.report.output.folder:
            old = PurePosixPath(replaces.name)
            fits = old.parent.parts == tuple(folders) and old.suffix == parcel.extension
            if (
                fits
                and _is_untouched(folder, replaces)
                and (parcel.text is None or _may_take_text(folder, old.stem))
            ):
                return old.stem
        return next(
            one
            for one in names.stems(stem)
            if not any(self._taken.has(folder, one + end) for end in extensions)
        )

    def _stage(self, job: Job, folder: int, parcel: Parcel, report: Report, stem: str) -> Report:
        staging, mode = names.PRIVATE + job.id, access.file_mode(job.restrictions)
        base = "/".join([*names.split(job.name)[0], stem])
        _clear(folder, staging)
        durable.make_folder(folder, staging, 0o700)
        try:
            with (
                durable.opened_folder(staging, folder) as stage,
                parcel.document.open("rb") as file,
            ):
                content = durable.create(stage, DOCUMENT, durable.chunks(file), mode)
                if not parcel.changed and content.sha256 != job.sha256:
                    raise durable.corrupted(parcel.document)
                output = {
                    "name": base + parcel.extension,
                    "sha256": content.sha256,
                    "bytes": content.size,
                }
                if parcel.text is not None:
                    durable.create(stage, TEXT, [parcel.text.encode(errors="replace")], mode)
                    output["text_file"] = base + ".txt"
                report = report.model_copy(
                    update={"output": report.output.model_copy(update=output)}
                )
                written = durable.create(
                    stage, REPORT, [report.model_dump_json(indent=1).encode(), b"\n"], mode
                )
                durable.sync(stage)
            if report.status == "review":
                review_list.add(self._config, report, written.size)
        except OSError:
            _clear(folder, staging)
            raise
        return report

    def _publish(self, job: Job, folder: int, delivery: Delivery) -> bool:
        """Move what is staged to its names. False means that it has to be staged anew."""
        staging, name = names.PRIVATE + job.id, PurePosixPath(delivery.name)
        in_place = job.replaces is not None and job.replaces[:2] == delivery[:2]
        published = durable.exists(folder, staging)
        if published:
            with durable.opened_folder(staging, folder) as stage:
                replace = (
                    in_place and job.replaces is not None and _is_untouched(folder, job.replaces)
                )
                try:
                    for part, target in (
                        (REPORT, f"{name.stem}.json"),
                        (TEXT, f"{name.stem}.txt"),
                        (DOCUMENT, name.name),
                    ):
                        if durable.exists(stage, part):
                            durable.rename(stage, part, folder, target, replace=replace)
                except FileExistsError:  # somebody took the name meanwhile
                    if not durable.exists(stage, REPORT):
                        _remove_companions(folder, delivery, text=not durable.exists(stage, TEXT))
                    published = False
        if published and job.replaces and not in_place:
            self._withdraw(job.replaces)
        self._jobs.save(job, stage="delivered" if published else "taken")
        _clear(folder, staging)
        return published

    def _withdraw(self, old: Delivery) -> None:
        *folders, name = old.name.split("/")
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            access.below(self._config.folder(old.folder), folders) as path,
        ):
            if _is_untouched(path[-1], old):
                _remove_companions(path[-1], old, text=True)
                durable.remove(path[-1], name)
                durable.sync(path[-1])

    @contextmanager
    def _folder(self, job: Job, route: str) -> Iterator[int]:
        with access.mirrored(
            self._config.folder(route), names.split(job.name)[0], job.restrictions
        ) as folder:
            yield folder


def _clear(folder: int, staging: str) -> None:
    durable.remove_tree(staging, folder)


def _is_untouched(folder: int, delivery: Delivery) -> bool:
    return durable.holds(folder, PurePosixPath(delivery.name).name, delivery.sha256)


def _may_take_text(folder: int, stem: str) -> bool:
    return not durable.exists(folder, f"{stem}.txt") or bool(
        _output_in(folder, stem).get("text_file")
    )


def _remove_companions(folder: int, delivery: Delivery, text: bool) -> None:
    stem = PurePosixPath(delivery.name).stem
    output = _output_in(folder, stem)
    if output.get("sha256") == delivery.sha256:
        if text and output.get("text_file"):
            durable.remove(folder, f"{stem}.txt")
        durable.remove(folder, f"{stem}.json")


def _output_in(folder: int, stem: str) -> dict[str, object]:
    """Return what the report of that name says of its document; nothing, if it is no report of ours."""
    with (
        suppress(FileNotFoundError, ValueError, KeyError, TypeError),
        durable.open_regular(folder, f"{stem}.json") as file,
    ):
        return dict(json.load(file)["output"])
    return {}
