"""The settings: their keys, their defaults, and how profiles override them."""

import ipaddress
import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from scanfold.config_values import (
    Count,
    Names,
    Number,
    Place,
    Positive,
    Share,
    Text,
    single_separator,
    split_codes,
    with_plain_placeholders,
)
from scanfold.languages import SCRIPT_OF
from scanfold.naming import SCANNERS_NAME, checked_pattern
from scanfold.types import OUR_SEPARATOR, Language, Method

Statuses = tuple[Literal["failed", "review"], ...]
PROFILE_KEYS = (
    "classify",
    "ocr",
    "pages",
    "output",
    "passwords_file",
    "senders",
    "own_names",
    "search",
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
    to_check: Place = Path("to-check")  # unless it is set, it lies beside `failed`
    desk: Place = Path("desk")  # and so does this
    state: Place = Path(".scanfold")

    @model_validator(mode="before")
    @classmethod
    def _put_beside_failed(cls, values: object) -> object:
        if isinstance(values, dict) and isinstance(values.get("failed"), str | Path):
            beside = Path(values["failed"]).parent
            return values | {
                "to_check": values.get("to_check") or beside / "to-check",
                "desk": values.get("desk") or beside / "desk",
            }
        return values


class Intake(Section):
    """How long a file must stay unchanged before it is delivered, removed, or given up."""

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
    languages: Annotated[tuple[str, ...], BeforeValidator(split_codes)] = ()
    plugins: tuple[str, ...] = ()
    turn_pages: bool = True

    @model_validator(mode="after")
    def _check_engine_and_languages(self) -> Self:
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
    """How stacks are split, whether blank pages are dropped, and whether files are collated."""

    separators: tuple[Annotated[Text, AfterValidator(single_separator)], ...] = (OUR_SEPARATOR,)
    split_by_content: bool = False
    split_every: Count | None = None
    drop_blank: bool = False
    collate: bool = False
    collate_seconds: Number = 1800


class Output(Section):
    """What is delivered, who may read it, and how long originals are kept."""

    name: Annotated[str, AfterValidator(checked_pattern)] = SCANNERS_NAME
    text_file: bool = False
    pdfa: bool = False
    keep_originals_days: Positive | None = None
    access: Literal["source", "folder"] = "source"


class Search(Section):
    """Whether deliveries can be found with `scanfold find`."""

    enabled: bool = True


class Limits(Section):
    """The most that one file, page or worker may take."""

    file_mb: Positive = 2048
    pages: Count = 5000
    page_seconds: Positive = 180
    worker_memory_mb: Count = 2048


class Notify(Section):
    """Where notices go, for which statuses, and how often."""

    urls: tuple[str, ...] = ()
    statuses: Annotated[Statuses, BeforeValidator(split_codes)] = ("failed", "review")
    interval_seconds: Number = 900


class AfterDelivery(Section):
    """The user's command to run after each delivery."""

    command: tuple[Annotated[str, AfterValidator(with_plain_placeholders)], ...] = ()
    timeout_seconds: Positive = 60


def checked_host(host: str) -> str:
    """Refuse a wildcard address such as 0.0.0.0, since Dask would then guess the real one."""
    if host.strip("[]0.:") == "":
        raise ValueError("should name one address of the machine")
    return host


def _scheduler_address(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme != "tls" or not parts.port:
        raise ValueError("should be like tls://192.0.2.10:8786")
    checked_host(parts.hostname or "")
    return address


class Cluster(Section):
    """The Dask scheduler that pages are sent to, and the folder with our certificates."""

    address: Annotated[str, AfterValidator(_scheduler_address)] | None = None
    certificates: Place | None = None


class Metrics(Section):
    """Whether and where Prometheus metrics are served."""

    enabled: bool = False
    address: str = "127.0.0.1"
    port: Annotated[Count, Field(le=65535)] = 9742


def _listening_address(address: str) -> str:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname != "localhost":
            ipaddress.ip_address(parts.hostname or "")
        if parts.port is not None and parts.netloc == address:
            return address
    except ValueError:
        pass
    raise ValueError("should be an IP address and a port, like 127.0.0.1:8742 or 0.0.0.0:8742")


def _origin(url: str) -> str:
    """Return an address as a browser spells it in the header Origin."""
    form = re.fullmatch(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", url.lower())
    if not form:
        raise ValueError("should be like https://scans.example.com:8742, with no path")
    scheme, host, port = form.groups(default="")
    is_usual_port = (scheme, port) in (("http", ":80"), ("https", ":443"))
    return f"{scheme}://{host}{'' if is_usual_port else port}"


class Desk(Section):
    """Whether and where the desk's web pages are served."""

    enabled: bool = True
    listen: Annotated[str, AfterValidator(_listening_address)] = "127.0.0.1:0"
    url: Annotated[str, AfterValidator(_origin)] | None = None
    certificate: Place | None = None
    key: Place | None = None

    @property
    def host(self) -> str:
        """The IP address to listen on."""
        host = urlsplit(f"//{self.listen}").hostname or ""
        return "127.0.0.1" if host == "localhost" else host

    @property
    def port(self) -> int:
        """The port to listen on; 0 is any free one."""
        return urlsplit(f"//{self.listen}").port or 0

    @model_validator(mode="after")
    def _check_reach(self) -> Self:
        if not self.url and not ipaddress.ip_address(self.host).is_loopback:
            raise ValueError("listen reaches beyond this machine, so set desk.url too")
        if self.url and not self.port:
            raise ValueError("url needs a fixed port in desk.listen")
        if bool(self.certificate) != bool(self.key):
            raise ValueError("certificate and key should both be set, or neither")
        if self.certificate and self.url and not self.url.startswith("https:"):
            raise ValueError("url should begin with https://, since there is a certificate")
        return self


class Config(Section):
    """The whole config file. config.example.yaml explains each key."""

    root: Place = Path("scans")
    folders: Folders = Folders()
    workers: Count | None = None
    passwords_file: Place | None = None
    language: Language = "en"
    intake: Intake = Intake()
    classify: Classify = Classify()
    ocr: Ocr = Ocr()
    pages: Pages = Pages()
    output: Output = Output()
    senders: dict[str, Names] = {}
    own_names: Names = ()
    search: Search = Search()
    limits: Limits = Limits()
    notify: Notify = Notify()
    after_delivery: AfterDelivery = AfterDelivery()
    cluster: Cluster = Cluster()
    metrics: Metrics = Metrics()
    desk: Desk = Desk()
    profiles: dict[str, dict[str, Any] | None] = {}
    _profile: str | None = None

    @property
    def profile(self) -> str | None:
        """The profile that has been applied to these settings."""
        return self._profile

    def profile_of(self, path: str) -> str | None:
        """Return the name of the deepest profile that applies to a file below the inbox."""
        if not self.profiles:
            return None
        return next(reversed(self._profiles_above(folder_key(path)[:-1])), None)

    def for_path(self, path: str) -> "Config":
        """Return the settings for a file below the inbox."""
        return self.in_profile(self.profile_of(path))

    def in_profile(self, name: str | None) -> "Config":
        """Return the settings under a profile, or the general ones if there is no such profile."""
        return self.resolved.get(name) or self.resolved[None]

    @cached_property
    def resolved(self) -> dict[str | None, "Config"]:
        """The general settings under None, and each profile's. None of them holds profiles."""
        return {name: self.applying(name) for name in (None, *self.profiles)}

    def applying(self, name: str | None) -> "Config":
        """Return the general settings, overridden key by key by a profile and those above it."""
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
        """Return a copy without the cached `resolved`, which was made from the old values."""
        copy = super().model_copy(update=update, deep=deep)
        vars(copy).pop("resolved", None)
        return copy

    def folder(self, name: str) -> Path:
        """Return the path of a folder, given its key under `folders`."""
        place: Path = getattr(self.folders, name)
        return self.root / place


TURKISH_I = re.compile("\u0131|i\u0307")  # the small letters of I and İ


def folder_key(path: str) -> tuple[str, ...]:
    """Return a path's parts in a form that is the same whatever its letter case or Unicode form."""
    folded = unicodedata.normalize("NFD", path).casefold()
    folded = unicodedata.normalize("NFC", TURKISH_I.sub("i", folded))
    return tuple(part for part in folded.split("/") if part not in ("", "."))
