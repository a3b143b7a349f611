"""Loading the settings from a file and the environment, with one message for a mistake."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from scanfold.config import PROFILE_KEYS, Config, Section, folder_key
from scanfold.config_values import COMMAND_PLACEHOLDERS, expanded, unquoted
from scanfold.config_yaml import hints, read_yaml
from scanfold.errors import UsageError

PREFIX, NESTING = "SCANFOLD_", "__"
# Variables that are no settings: the config's path, and those that after_delivery.command gets.
NO_SETTINGS = ("CONFIG", *map(str.upper, COMMAND_PLACEHOLDERS))
TYPO_LIKENESS = 0.75  # a variable this similar to a setting's is a typo; others are the user's own


def load(path: Path | None = None, root: Path | None = None) -> Config:
    """Read a config. Paths in it count from its own folder, and `root` overrules its root."""
    values = read_yaml(path) if path else {}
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
    config = _with_absolute_paths(config, base, root, where)
    try:
        config.in_profile(None)
    except ValidationError as error:
        raise _refusal(f"{where}: profiles", error) from None
    return config


def _with_absolute_paths(config: Config, base: Path, root: Path | None, where: str) -> Config:
    if root is None:
        root = base / config.root if "root" in config.model_fields_set else config.root
    passwords = base / config.passwords_file if config.passwords_file else None
    for name in sorted(config.profiles, key=lambda name: len(folder_key(name))):
        _check_profile(config, name, where)  # parents first, since children inherit their mistakes
    profiles = {name: profile or {} for name, profile in config.profiles.items()}
    for name, profile in profiles.items():
        if profile.get("passwords_file"):
            own_passwords = base / expanded(Path(profile["passwords_file"]))
            profiles[name] = profile | {"passwords_file": own_passwords}
    certificates = base / config.cluster.certificates if config.cluster.certificates else None
    tls_files = {"certificate": config.desk.certificate, "key": config.desk.key}
    tls_files = {name: base / path for name, path in tls_files.items() if path}
    return config.model_copy(
        update={
            "desk": config.desk.model_copy(update=tls_files),
            "root": root.absolute(),
            "passwords_file": passwords,
            "profiles": profiles,
            "cluster": config.cluster.model_copy(update={"certificates": certificates}),
        }
    )


def unknown_variables() -> list[str]:
    """Return the variables that begin with SCANFOLD_ and mean nothing to us."""
    return [
        name
        for name in _variables()
        if not _is_setting(name) and name.upper().removeprefix(PREFIX) not in NO_SETTINGS
    ]


def _variables() -> list[str]:
    return sorted(name for name in os.environ if name.upper().startswith(PREFIX))


def _is_setting(variable: str) -> bool:
    section, nesting, _ = variable.upper().removeprefix(PREFIX).partition(NESTING)
    field = Config.model_fields.get(section.lower())
    if field is None:
        return False
    return not nesting or isinstance(field.default, Section | dict)


def _refuse_misspelt_variables() -> None:
    """Refuse a variable that resembles a setting. The user's own command may need the others."""
    known = [key.upper().replace(".", NESTING) for key in _keys(Config)]
    for variable in unknown_variables():
        key = variable.upper().removeprefix(PREFIX)
        section, nesting, rest = key.partition(NESTING)
        close = difflib.get_close_matches(key, [*known, "CONFIG"], 1, TYPO_LIKENESS)
        if not close and nesting:  # the keys below `profiles` and `senders` are the user's
            sections = difflib.get_close_matches(section, ["PROFILES", "SENDERS"], 1)
            close = [name + NESTING + rest for name in sections]
        unknown = f"The environment: {variable} is not a setting."
        if close:
            raise UsageError(f"{unknown} Did you mean {PREFIX}{close[0]}?")
        if nesting:
            raise UsageError(f"{unknown} Take its keys from config.example.yaml, or unset it.")


def _from_environment() -> dict[str, Any]:
    """Return what variables such as SCANFOLD_INTAKE__SETTLE_SECONDS set."""
    _refuse_misspelt_variables()
    if not any(map(_is_setting, _variables())):
        return {}  # without importing pydantic_settings, which is slow
    from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

    class Settings(BaseSettings, Config):  # type: ignore[misc]
        pass

    class Source(EnvSettingsSource):
        def decode_complex_value(self, field_name: str, field: FieldInfo, value: Any) -> Any:
            if not value.lstrip().startswith(("[", "{")):
                return value  # such as deu+eng, which means what it does in the file
            return super().decode_complex_value(field_name, field, value)

    try:
        # Compose and a NAS's forms pass a variable that was not filled in as an empty one.
        source = Source(
            Settings, env_prefix=PREFIX, env_nested_delimiter=NESTING, env_ignore_empty=True
        )
        source.env_vars = _unquoted_settings(source.env_vars)
        return source()
    except SettingsError as error:
        what = str(error).partition(" from source")[0]
        raise UsageError(f'The environment: {what}. Write a list as JSON: ["a", "b"].') from None


def _unquoted_settings(variables: Mapping[str, str | None]) -> dict[str, str]:
    """Remove the quotes that Docker's env files and a NAS's forms pass on as part of a value."""
    settings = {}
    for name, value in variables.items():
        if value and name.upper().startswith(PREFIX) and _is_setting(name):
            try:
                settings[name] = unquoted(value)
            except ValueError as error:
                raise UsageError(f"The environment: in {name.upper()}, {error}.") from None
    return {name: value for name, value in settings.items() if value}


def _overlaid(values: object, over: object) -> object:
    """Return the file's values, overridden key by key by those of the environment."""
    if not isinstance(values, dict) or not isinstance(over, dict):
        return values if over == {} else over
    return values | {key: _overlaid(values.get(key), value) for key, value in over.items()}


def _check_profile(config: Config, name: str, source: str) -> None:
    profile = config.profiles[name] or {}
    key = folder_key(name)
    where = f"{source}: profiles.{name}"
    if not key or ".." in key or "\\" in name or name.startswith("/"):
        raise UsageError(
            f"{where} should name a folder below the inbox, such as post or post/anna."
        )
    if any(other != name and folder_key(other) == key for other in config.profiles):
        raise UsageError(f"{where} is set twice, in two spellings; keep one.")
    general_only = (profile.keys() & Config.model_fields.keys()) - set(PROFILE_KEYS)
    if general_only:
        allowed = ", ".join(PROFILE_KEYS)
        raise UsageError(f"{where}: a profile cannot set {min(general_only)}, only {allowed}.")
    try:
        config.applying(name)
    except ValidationError as error:
        raise _refusal(where, error) from None


def _refusal(where: str, error: ValidationError) -> UsageError:
    """Put all that pydantic found into one message, with hints at characters that may cause it."""
    errors = error.errors()
    message = f"{where}: " + "; ".join(map(_explain, errors))
    advice = hints([_wrong_text(error) for error in errors])
    return UsageError(" ".join([f"{message}.", *advice]) if advice else message)


def _wrong_text(error: ErrorDetails) -> str:
    """Return the key or the value that an error is about, as it was typed."""
    if error["type"] == "extra_forbidden":
        return str(error["loc"][-1])
    return error["input"] if isinstance(error["input"], str) else ""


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
        case "tuple_type" if error["input"] is None:
            return f"{key} should have a list after it; put a name that has a comma in quotes"
        case "tuple_type":
            return f'{key} should be a list, such as ["first", "second"]'
        case "path_type":
            return f"{key} should be a path; put it in quotes"
        case "string_type":
            return f"{key} should be one text; put it in quotes"
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    may_hold_password = "notify" in key or isinstance(error["input"], dict)
    if may_hold_password:
        return f"{key} {message}"
    return f"{key} {message} (found {error['input']!r})"


def _keys(section: type[Section]) -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        keys.append(name)
        if isinstance(field.default, Section):
            keys += [f"{name}.{key}" for key in _keys(type(field.default))]
    return keys
