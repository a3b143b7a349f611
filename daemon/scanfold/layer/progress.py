"""The pages of a document that are read already, kept so that a restart goes on where it was."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from scanfold.layer.result import PageResult
from scanfold.storage import durable


@dataclass(frozen=True)
class Progress:
    folder: Path  # in the job; for an encrypted file, in scratch space

    def result(self, number: int) -> PageResult | None:
        try:
            return PageResult.model_validate_json(self._path(number, "json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def layer(self, number: int) -> bytes:
        return self._path(number, "pdf").read_bytes()

    def text(self, number: int) -> str:
        return self._path(number, "txt").read_text("utf-8")

    def save(self, result: PageResult, layer: bytes, text: str) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        number = result.page.number
        durable.write(self._path(number, "pdf"), layer)
        durable.write(self._path(number, "txt"), text.encode())
        durable.write(
            self._path(number, "json"), result.model_dump_json().encode()
        )  # last: it says "done"

    def _path(self, number: int, extension: str) -> Path:
        return self.folder / f"{number}.{extension}"
