"""The pages of a file that are read already, kept so that a restart goes on where it was."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from scanfold.content.results import Layer, PageResult
from scanfold.disk import durable
from scanfold.errors import DamageError


class SavedResult(PageResult):
    """A page's `N.json`. Release 0.1.0 wrote neither of these fields."""

    settings: str | None = None  # a digest of all that the reading depended on
    sha256: str | None = None  # of the layer and the text


@dataclass(frozen=True)
class SavedPages:
    """A folder with `N.pdf`, `N.txt` and `N.json` for each page. Its methods block."""

    folder: Path  # in the arrival's own; for an encrypted file, in scratch space

    def find(self, number: int, settings: str) -> Layer | None:
        """Return a page, if it is whole and was read under the same settings."""
        try:
            layer, saved_settings = self._load(number)
        except DamageError:
            return None
        return layer if saved_settings in (settings, None) else None

    def layer(self, number: int) -> Layer:
        """Return a page that has been saved, or raise DamageError."""
        return self._load(number)[0]

    def save(self, layer: Layer, settings: str) -> None:
        """Save a page. Its `N.json` comes last, and says that the rest is there."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        number, text = layer.result.page.number, layer.text.encode()
        saved = SavedResult(
            **dict(layer.result), settings=settings, sha256=_digest(layer.pdf, text)
        )
        durable.write(self._path(number, "pdf"), layer.pdf)
        durable.write(self._path(number, "txt"), text)
        durable.write(self._path(number, "json"), saved.model_dump_json().encode())

    def _load(self, number: int) -> tuple[Layer, str | None]:
        damage = DamageError(f"the saved page {number} is damaged")
        try:
            saved = SavedResult.model_validate_json(self._path(number, "json").read_bytes())
            pdf, text = (self._path(number, kind).read_bytes() for kind in ("pdf", "txt"))
        except (FileNotFoundError, ValidationError):
            raise damage from None
        if saved.sha256 not in (_digest(pdf, text), None):
            raise damage
        result = PageResult(**{name: getattr(saved, name) for name in PageResult.model_fields})
        return Layer(result, pdf, text.decode(errors="replace")), saved.settings

    def _path(self, number: int, extension: str) -> Path:
        return self.folder / f"{number}.{extension}"


def _digest(pdf: bytes, text: bytes) -> str:
    return hashlib.sha256(pdf + text).hexdigest()
