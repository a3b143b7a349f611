"""`scanfold classify`: finds which pages of some files need OCR, and the files' fields."""

import datetime
import os
from collections.abc import Callable, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from scanfold.concurrency import results_in_order
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.disk.names import spelt
from scanfold.errors import DocumentError, ErrorCode, TroubleError, UsageError
from scanfold.field_values import Fields
from scanfold.naming import name_for
from scanfold.pipeline import make_searchable
from scanfold.report import Error, Page, classification_of
from scanfold.steps.examine import examine
from scanfold.tools.local_runner import LocalRunner, run_locally
from scanfold.tools.lookup import named_file

NO_FILE = "There is no such file, or this user may not read it."


@dataclass(frozen=True)
class ClassifiedFile:
    """The result for one file: its classified pages, or an error."""

    file: Path
    pages: tuple[Page, ...] = ()
    error: Error | None = None
    fields: Fields | None = None  # only if they were asked for
    guesses: Fields = field(default_factory=Fields)
    name: str = ""  # the name that `output.name` would give it

    @property
    def classification(self) -> str | None:
        """The file's class; None if it could not be read."""
        return None if self.error else classification_of(self.pages)


def files_in(config: Config, paths: Iterable[Path]) -> list[Path]:
    """Return these files, and the documents in these folders."""
    files = []
    for path in paths:
        if path.is_dir():
            files += [path / entry.path for entry in delivered.documents(path)]
            continue
        with suppress(UsageError):  # a missing file is reported later, in its own line
            path = named_file(config, path)
        files.append(path)
    return files


def classify(
    config: Config, files: list[Path], with_fields: bool, show: Callable[[ClassifiedFile], None]
) -> None:
    """Work on several files at once, and call `show` for each in the order given."""

    async def classify_all(runner: LocalRunner) -> None:
        results = results_in_order(
            files, lambda file: _classify(runner, file, with_fields), lambda: 2 * runner.pool.size
        )
        async with aclosing(results):
            async for result in results:
                show(result)

    run_locally(config, classify_all)


async def _classify(runner: LocalRunner, file: Path, with_fields: bool) -> ClassifiedFile:
    """Classify one file. It goes through OCR only if its fields are wanted."""
    try:
        if not file.is_file() or not os.access(file, os.R_OK):
            raise DocumentError(ErrorCode.NOT_A_DOCUMENT, NO_FILE)
        with runner.work_on(file) as work:
            examined = await examine(work)
            pages = tuple(verdict.page for verdict in examined.verdicts)
            if not with_fields:
                return ClassifiedFile(file, pages)
            found = (await make_searchable(examined)).extraction
    except DocumentError as error:
        return ClassifiedFile(file, error=Error(code=error.code, message=error.message))
    except TroubleError as error:
        return ClassifiedFile(
            file, error=Error(code=ErrorCode.PROCESSING_FAILED, message=str(error))
        )
    scanned = datetime.date.fromtimestamp(file.stat().st_mtime)
    parts = name_for(work.config.output.name, found.fields, spelt(file.stem), scanned=scanned)
    name = "/".join(parts)
    return ClassifiedFile(
        file, pages, fields=found.fields, guesses=found.guesses, name=f"{name}.pdf"
    )
