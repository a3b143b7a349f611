"""Which files are copies of what is to be forgotten, and which have to stay?"""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.disk import layout
from scanfold.report import Report
from scanfold.state import damaged
from scanfold.state.arrival import Arrival, ArrivalState
from scanfold.state.retries import Retries, Retry
from scanfold.tools.forget.knowledge import Knowledge
from scanfold.tools.forget.lineage import Verdict
from scanfold.tools.forget.requests import Request

PLACES = (*layout.OUTPUTS, "inbox", "to_check")


def everywhere(config: Config) -> Whereabouts:
    """Return a fresh view of all the folders that may hold a copy."""
    return Whereabouts([*map(config.folder, PLACES), config.folder("state") / damaged.FOLDER])


class Copies:
    """A verdict, as files."""

    def __init__(
        self, config: Config, files: Whereabouts, knowledge: Knowledge, verdict: Verdict
    ) -> None:
        self._config = config
        self._inbox = config.folder("inbox")
        self._files = files
        self._knowledge = knowledge
        self._verdict = verdict

    def of_document(self, subject_of: Callable[[Path], str | None]) -> set[Path]:
        """Return the files that hold the document, or tell of it, and nothing else.

        `subject_of` gives the checksum of what a page in to-check/ is about.
        """
        documents = self._verdict.documents
        found = self._with(documents | self._verdict.sources)
        found.update(self._reports(), self._text_files())
        pages = self._files.named(".html")
        found.update(page for page in pages if subject_of(page) in documents)
        set_aside = self._config.folder("state") / damaged.FOLDER
        for folder in {path.parent for path in found if path.parent.parent == set_aside}:
            found.update(one for one in folder.rglob("*") if one.is_file())  # with its read pages
        return set(filter(os.path.lexists, found))

    def spared(self) -> set[Path]:
        """Return the files that hold other documents as well."""
        return self._with(self._verdict.spared)

    def namesakes(self) -> set[Path]:
        """Return what lies beside the document's reports. It may be the document, edited."""
        found = set()
        for path, report in self._reports().items():
            for name in filter(None, (report.output.name, report.output.text_file)):
                found.add(path.with_suffix(Path(name).suffix))
        return set(filter(os.path.lexists, found))

    def second_drops(self) -> set[Path]:
        """Return the copies of a kept stack that would deliver the document again, and can go."""
        repeated, found = self._repeated_stacks(), set()
        for path in self.spared():
            retry = self._retry_of(path)
            replaces = retry.replaces if retry else None
            is_its_retry = replaces and replaces.sha256 in self._verdict.documents
            is_repeat = self._files.checksum(path) in repeated and self._is_second_drop(path)
            if is_its_retry or is_repeat:
                found.add(path)
        return found

    def returning(self) -> set[Path]:
        """Return the files in the inbox that have to stay, and will deliver the document again."""
        found = set(filter(self._is_second_drop, self._with(self._kept_stacks())))
        for made, path in self._knowledge.to_come:
            if made in self._verdict.made and made.source not in self._verdict.sources:
                found.add(self._inbox / path)
        return found - self.second_drops()

    def request(self) -> Request:
        """Return the part that is the daemon's to do."""
        repeated = self._repeated_stacks()
        spared = []
        for arrival in self._knowledge.queue.values():
            is_first_drop = arrival.sha256 in repeated and self._has_own_work(arrival)
            if is_first_drop or self._is_continued(arrival):
                spared.append(arrival.id)
        return Request(
            documents=sorted(self._verdict.documents),
            sources=sorted(self._verdict.sources),
            repeated=sorted(repeated),
            spared=spared,
        )

    def _is_continued(self, arrival: Arrival) -> bool:
        """Whether its file has gained other documents. Its record tells which ones are out."""
        is_kept = arrival.is_delivered and arrival.sha256 in self._verdict.spared
        return is_kept and any(path == arrival.path for _, path in self._knowledge.to_come)

    def _kept_stacks(self) -> set[str]:
        """Return the sources that stay, and that the document was delivered from."""
        sources = {one.source for one in self._verdict.made if one.sha256}
        return sources & self._verdict.spared

    def _repeated_stacks(self) -> set[str]:
        """Return the kept stacks that were dropped again, and of which another copy stays."""
        found = set()
        for stack in self._kept_stacks():
            copies = self._with([stack])
            again = set(filter(self._is_second_drop, copies))
            # The same backs may be wanted for other fronts.
            if again and copies - again and not self._knowledge.lineage.is_collated(stack):
                found.add(stack)
        return found

    def _is_second_drop(self, path: Path) -> bool:
        """Whether a stack in the inbox has all of its documents still before it."""
        if not path.is_relative_to(self._inbox):
            return False
        retry = self._retry_of(path)
        if retry and retry.redo:
            return False
        name, sha256 = str(path.relative_to(self._inbox)), self._files.checksum(path)
        return not any(
            self._has_own_work(arrival) and _is_in_inbox(arrival)
            for arrival in self._knowledge.queue.values()
            if arrival.path == name and arrival.sha256 == sha256
        )

    def _has_own_work(self, arrival: Arrival) -> bool:
        """Whether it has delivered something, or is a retry of a single document."""
        return arrival.is_delivered or arrival.id in self._knowledge.begun or bool(arrival.redo)

    def _retry_of(self, path: Path) -> Retry | None:
        if not path.is_relative_to(self._inbox):
            return None
        name = str(path.relative_to(self._inbox))
        return Retries(self._config.folder("state")).find(name, self._files.checksum(path))

    def _reports(self) -> dict[Path, Report]:
        documents, reports = self._verdict.documents, self._knowledge.reports.items()
        return {path: report for path, report in reports if report.output.sha256 in documents}

    def _text_files(self) -> Iterator[Path]:
        """Documents may have the same text. Then only the report beside it tells whose."""
        for path in self._with(self._verdict.texts):
            if path.with_suffix(".json") not in self._knowledge.reports:
                yield path
        for path, report in self._reports().items():
            text = path.with_suffix(".txt")
            known = self._knowledge.lineage.texts_of(report.output.sha256)
            # Release 0.1.0 noted no checksum.
            if report.output.text_file and (not known or self._files.checksum(text) in known):
                yield text

    def _with(self, checksums: Iterable[str]) -> set[Path]:
        found: set[Path] = set()
        for sha256 in self._knowledge.sizes.keys() & checksums:
            found.update(self._files.copies(sha256, self._knowledge.sizes[sha256]))
        return found


def _is_in_inbox(arrival: Arrival) -> bool:
    return arrival.gone_since is None and arrival.state is not ArrivalState.RELEASED
