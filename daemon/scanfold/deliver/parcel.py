"""All that is delivered for one document."""

from dataclasses import dataclass
from pathlib import Path

from scanfold.report import Report


@dataclass(frozen=True)
class Parcel:
    """A document, its report and its text file, before they have their place."""

    file: Path
    extension: str
    report: Report
    text: str | None = None
    name: tuple[str, ...] = ()  # its folders and its stem, if they are made from its fields

    @property
    def is_changed(self) -> bool:
        """Whether the document differs from its source, which then has to go to originals/."""
        return self.report.output.sha256 != self.report.source.sha256

    @property
    def extensions(self) -> list[str]:
        """The endings of the files that it becomes."""
        if self.text is None:
            return [self.extension, ".json"]
        return [self.extension, ".json", ".txt"]
