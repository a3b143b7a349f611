"""The config file: its keys, their defaults, and one clear message when it is wrong."""

import difflib
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from scanfold.errors import UsageError
from scanfold.languages import SCRIPT_OF
from scanfold.types import OUR_SEPARATOR, Method


def _no_yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _expanded(path: Path) -> Path:
    if "\0" in str(path) or (str(path).startswith("~") and not str(path).startswith("~/")):
        raise ValueError("should be a path")
    return path.expanduser()


Number = Annotated[float, BeforeValidator(_no_yes_or_no), Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(le=1)]
Count = Annotated[int, BeforeValidator(_no_yes_or_no), Field(ge=1)]
Place = Annotated[Path, AfterValidator(_expanded)]
PROFILE_KEYS = (
    "classify",
    "ocr",
    "pages",
    "output",
    "passwords_file",
    "notify",
    "after_delivery",
)


class Section(BaseModel):
    """A group of keys. An unknown key is an error, and an empty one has its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: object) -> object:
        if not isinstance(values, dict):
            return values
        return {
            key: value
            for key, value in values.items()
            if value is not None or key not in cls.model_fields
        }


class Folders(Section):
    """Where each folder is. A relative path counts from the root."""

    inbox: Place = Path("inbox")
    text: Place = Path("text")
    processed: Place = Path("processed")
    originals: Place = Path("originals")
    failed: Place = Path("failed")
    state: Place = Path(".scanfold")


class Intake(Section):
    """How long a file must be quiet to be delivered, to leave the inbox, and to be given up."""

    settle_seconds: Number = 3
    linger_seconds: Number = 300
    give_up_seconds: Number = 600


class Classify(Section):
    """The method that decides which pages need OCR, and the thresholds of each method."""

    method: Method = "auto"
    hybrid_words: Count = 30
    text_area: Share = 0.05
    ocr_ratio_pages: Count = 10
    ocr_ratio_low: Number = 0.5
    ocr_ratio_high: Number = 2
    chars_and_images_chars: Count = 20
    chars_and_images_cover: Share = 0.5
    min_chars: Count = 15


class Ocr(Section):
    """Which engine reads the pages, in which languages, and whether it turns them upright."""

    engine: str = "scanfold"
    languages: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    turn_pages: bool = True

    @field_validator("languages", mode="before")
    @classmethod
    def _as_tesseract_writes_them(cls, value: object) -> object:
        if isinstance(value, str):
            return value.replace("+", " ").replace(",", " ").split()
        return value

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.plugins:
            return self
        if self.engine not in ("scanfold", "tesseract"):
            raise ValueError(
                "engine should be scanfold or tesseract, or an engine from one of ocr.plugins"
            )
        unknown = set(self.languages) - set(SCRIPT_OF)
        if self.engine == "scanfold" and unknown:
            raise ValueError(
                f"languages has {', '.join(sorted(unknown))}; choose from {', '.join(SCRIPT_OF)}"
            )
        return self


class Pages(Section):
    """How a stack is split, whether its blank pages go, and whether two files are its two sides."""

    separators: tuple[Annotated[str, Field(min_length=1)], ...] = (OUR_SEPARATOR,)
    split_every: Count | None = None
    drop_blank: bool = False
    collate: bool = False
    collate_seconds: Number = 1800


class Output(Section):
    """What is delivered, who may read it, and how long originals are kept."""

    text_file: bool = False
    pdfa: bool = False
    keep_originals_days: Positive | None = None
    access: Literal["source", "folder"] = "source"


class Limits(Section):
    """The most that one file, page or worker may take."""

    file_mb: Positive = 2048
    pages: Count = 5000
    page_seconds: Positive = 180
    worker_memory_mb: Count = 2048


class Notify(Section):
    """Where notices go, for which statuses, and how often."""

    urls: tuple[str, ...] = ()
    statuses: tuple[Literal["failed", "review"], ...] = ("failed", "review")
    interval_seconds: Number = 900


class AfterDelivery(Section):
    """The user's command to run after each delivery."""

    command: tuple[str, ...] = ()
    timeout_seconds: Positive = 60


class Metrics(Section):
    """Whether and where Prometheus metrics are served."""

    enabled: bool = False
    address: str = "127.0.0.1"
    port: Annotated[Count, Field(le=65535)] = 9742


class Config(Section):
    """The whole config file. config.example.yaml explains each key."""

    root: Place = Path("scans")
    folders: Folders = Folders()
    workers: Count | None = None
    passwords_file: Place | None = None
    intake: Intake = Intake()
    classify: Classify = Classify()
    ocr: Ocr = Ocr()
    pages: Pages = Pages()
    output: Output = Output()
    limits: Limits = Limits()
    notify: Notify = Notify()
    after_delivery: AfterDelivery = AfterDelivery()
    metrics: Metrics = Metrics()
    profiles: dict[str, dict[str, Any] | None] = {}
    _profile: str | None = None

    @property
    def profile(self) -> str | None:
        """The profile that has been applied to these settings."""
        return self._profile

    def profile_of(self, path: str) -> str | None:
        """Name the deepest profile that applies to a file below the inbox."""
        if not self.profiles:
            return None
        return next(reversed(self._profiles_above(folder_key(path)[:-1])), None)

    def for_path(self, path: str) -> "Config":
        """Return the settings for a file below the inbox."""
        return self.in_profile(self.profile_of(path))

    def in_profile(self, name: str | None) -> "Config":
        """Return the settings under a profile, or the general ones if there is none such."""
        return self.resolved.get(name) or self.resolved[None]

    @cached_property
    def resolved(self) -> dict[str | None, "Config"]:
        """The general settings under None, and each profile's. None of them holds profiles."""
        return {name: self.applying(name) for name in (None, *self.profiles)}

    def applying(self, name: str | None) -> "Config":
        """Lay a profile, and those above it, over the general settings key by key."""
        values = self.model_dump(exclude={"profiles"})
        for above in self._profiles_above(folder_key(name)) if name else ():
            for key, value in (self.profiles[above] or {}).items():
                is_section = isinstance(values.get(key), dict) and isinstance(value, dict | None)
                values[key] = values[key] | (value or {}) if is_section else value
        config = Config.model_validate(values)
        config._profile = name
        return config

    def _profiles_above(self, folder: tuple[str, ...]) -> list[str]:
        keys = {name: folder_key(name) for name in self.profiles}
        above = (name for name, key in keys.items() if folder[: len(key)] == key)
        return sorted(above, key=lambda name: len(keys[name]))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Copy, and leave behind what was resolved from the old values."""
        copy = super().model_copy(update=update, deep=deep)
        vars(copy).pop("resolved", None)
        return copy

    def folder(self, name: str) -> Path:
        """Return the path of a folder, given its key under `folders`."""
        place: Path = getattr(self.folders, name)
        return self.root / place


def folder_key(path: str) -> tuple[str, ...]:
    """Return a path's parts in a form that is the same whatever its letter case or Unicode form."""
    folded = unicodedata.normalize("NFC", unicodedata.normalize("NFD", path).casefold())
    return tuple(part for part in folded.split("/") if part not in ("", "."))


class _Loader(yaml.SafeLoader):
    """YAML keeps the last of two equal keys in silence, and with it drops a whole section."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen: set[str] = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value} is set twice; keep one", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load(path: Path | None = None, root: Path | None = None) -> Config:
    """Read a config. Paths in it count from its own folder, and `root` overrules its root."""
    try:
        config = Config.model_validate(_parse(path) if path else {})
    except ValidationError as error:
        raise UsageError(f"{path}: " + "; ".join(map(_explain, error.errors()))) from None
    base = path.absolute().parent if path else Path.cwd()
    if root is None:
        root = base / config.root if "root" in config.model_fields_set else config.root
    passwords = base / config.passwords_file if config.passwords_file else None
    profiles = {name: _checked_profile(config, name, path) for name in config.profiles}
    for name, profile in profiles.items():
        if profile.get("passwords_file"):
            profiles[name] = profile | {
                "passwords_file": base / _expanded(Path(profile["passwords_file"]))
            }
    changes = {"root": root.absolute(), "passwords_file": passwords, "profiles": profiles}
    config = config.model_copy(update=changes)
    try:
        config.in_profile(None)
    except ValidationError as error:
        raise UsageError(f"{path}: profiles: " + "; ".join(map(_explain, error.errors()))) from None
    return config


def _checked_profile(config: Config, name: str, path: Path | None) -> dict[str, Any]:
    profile, key, where = config.profiles[name] or {}, folder_key(name), f"{path}: profiles.{name}"
    if not key or ".." in key or "\\" in name or name.startswith("/"):
        raise UsageError(
            f"{where} should name a folder below the inbox, such as post or post/anna."
        )
    if any(other != name and folder_key(other) == key for other in config.profiles):
        raise UsageError(f"{where} is set twice, in two spellings; keep one.")
    for setting in sorted((profile.keys() & Config.model_fields.keys()) - set(PROFILE_KEYS)):
        allowed = ", ".join(PROFILE_KEYS)
        raise UsageError(f"{where}: a profile cannot set {setting}, only {allowed}.")
    try:  # by itself first, so that a mistake is named where it stands
        config.model_copy(update={"profiles": {name: profile}}).applying(name)
    except ValidationError as error:
        raise UsageError(f"{where}: " + "; ".join(map(_explain, error.errors()))) from None
    return profile


def _parse(path: Path) -> object:
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise UsageError(f"Cannot read the config {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        if "\xa0".encode() in path.read_bytes():
            hint += (
                " The file has no-break spaces, as text from a web page does."
                " Type ordinary ones in their place."
            )
        raise UsageError(f"{path}{line}: {error.problem}.{hint}") from None
    except yaml.YAMLError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return {} if values is None else values


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    match error["type"]:
        case "extra_forbidden":
            leaf = str(error["loc"][-1]).lower()
            known = {name.rpartition(".")[2]: name for name in _keys(Config)}
            close = difflib.get_close_matches(leaf, known, 1)
            if close:
                return f"unknown key {key} (did you mean {known[close[0]]}?)"
            return f"unknown key {key} (see config.example.yaml)"
        case "model_type" | "dict_type":
            return f"{key or 'the file'} should hold lines of the form `key: value`"
        case "tuple_type":
            return f"{key} should be a list, such as [first, second]"
        case "path_type":
            return f"{key} should be a path"
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    secret = "notify" in key or isinstance(error["input"], dict)
    return f"{key} {message}" if secret else f"{key} {message} (found {error['input']!r})"


def _keys(section: type[Section]) -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        keys.append(name)
        if isinstance(field.default, Section):
            keys += [f"{name}.{key}" for key in _keys(type(field.default))]
    return keys
