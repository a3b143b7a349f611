"""A file dragged from failed/ to the inbox leaves its report, which goes once it has a new one."""

from functools import partial
from pathlib import Path, PurePosixPath

from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable, names
from scanfold.state.journal import Cursor, Journal
from scanfold.threads import in_thread

BATCH = 10_000  # entries at a time


class LeftoverReports:
    """Follows the journal, so that no delivery waits for failed/."""

    def __init__(self, state: Path, journal: Journal, folders: OutputFolders) -> None:
        self._cursor = Cursor(state, journal, "leftovers")
        self._folders = folders

    async def catch_up(self) -> None:
        """Remove each report in failed/ whose file has gone, and has been delivered since."""
        while True:
            sources, offset = await in_thread(self._new_sources)
            if offset == self._cursor.offset:
                return
            if sources:
                await self._folders.run("failed", "", partial(self._remove_reports, sources))
            await in_thread(partial(self._cursor.advance, offset))

    def _new_sources(self) -> tuple[dict[str, str], int]:
        """Return where each source went, by its checksum, and the offset after the last."""
        sources, offset = {}, self._cursor.offset
        for entry, offset in self._cursor.unread():  # noqa: B007 (the last one is returned)
            if entry.delivery:
                sources[entry.sha256] = f"{entry.delivery.folder}/{entry.delivery.name}"
            if len(sources) >= BATCH:
                break
        return sources, offset

    def _remove_reports(self, sources: dict[str, str]) -> None:
        for prefix, folder, files in delivered.walk(self._folders.path("failed", "")):
            with_file = {PurePosixPath(name).stem for name in files if names.is_document(name)}
            reports = {name.removesuffix(".json") for name in files if name.endswith(".json")}
            for stem in reports - with_file:
                output = delivered.output_in(folder, stem)
                went_to = sources.get(str(output.get("sha256")))
                is_the_new_one = went_to and PurePosixPath(went_to).with_suffix(
                    ""
                ) == PurePosixPath("failed", prefix + stem)
                if went_to and not is_the_new_one:
                    durable.remove(folder, f"{stem}.json")
