"""Loading the settings from a file and the environment, with one clear message if wrong."""

import difflib
import os
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from scanfold.config import PROFILE_KEYS, Config, Section, expanded, folder_key
from scanfold.errors import UsageError

PREFIX, NESTING = "SCANFOLD_", "__"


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
    values = _parse(path) if path else {}
    overruling = _from_environment()
    sources = []
    if path:
        sources.append(str(path))
    if overruling:
        sources.append("the environment")
    where = " or ".join(sources)
    try:
        config = Config.model_validate(_overlaid(values, overruling))
    except ValidationError as error:
        raise _refusal(where, error) from None
    base = path.absolute().parent if path else Path.cwd()
    if root is None:
        root = base / config.root if "root" in config.model_fields_set else config.root
    passwords = base / config.passwords_file if config.passwords_file else None
    profiles = {name: _checked_profile(config, name, where) for name in config.profiles}
    for name, profile in profiles.items():
        if profile.get("passwords_file"):
            profiles[name] = profile | {
                "passwords_file": base / expanded(Path(profile["passwords_file"]))
            }
    changes = {"root": root.absolute(), "passwords_file": passwords, "profiles": profiles}
    config = config.model_copy(update=changes)
    try:
        config.in_profile(None)
    except ValidationError as error:
        raise _refusal(f"{where}: profiles", error) from None
    return config


def _from_environment() -> dict[str, Any]:
    """Return what variables such as SCANFOLD_INTAKE__SETTLE_SECONDS set."""
    names = (
        name.upper().removeprefix(PREFIX) for name in os.environ if name.upper().startswith(PREFIX)
    )
    if not any(name.partition(NESTING)[0].lower() in Config.model_fields for name in names):
        return {}  # and the import is saved
    from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

    class Settings(BaseSettings, Config):  # type: ignore[misc]
        pass

    try:
        return EnvSettingsSource(Settings, env_prefix=PREFIX, env_nested_delimiter=NESTING)()
    except SettingsError as error:
        raise UsageError(f'The environment: {error}. Write a list as JSON: ["a", "b"].') from None


def _overlaid(values: object, over: object) -> object:
    if not isinstance(values, dict) or not isinstance(over, dict):
        return values if over == {} else over
    return values | {key: _overlaid(values.get(key), value) for key, value in over.items()}


def _checked_profile(config: Config, name: str, source: str) -> dict[str, Any]:
    profile = config.profiles[name] or {}
    key = folder_key(name)
    where = f"{source}: profiles.{name}"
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
        raise _refusal(where, error) from None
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


def _refusal(where: str, error: ValidationError) -> UsageError:
    return UsageError(f"{where}: " + "; ".join(map(_explain, error.errors())))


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
