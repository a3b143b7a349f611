"""Loading the settings from a file and the environment, with one clear message if wrong."""

import difflib
import os
import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from scanfold.config import PROFILE_KEYS, Config, Section, expanded, folder_key
from scanfold.errors import UsageError

PREFIX, NESTING = "SCANFOLD_", "__"
# The config's path, and what the command in after_delivery is given, which may run scanfold too.
NO_SETTINGS = ("CONFIG", "FILE", "REPORT", "STATUS", "ROUTE", "ID")
SLIP_LIKENESS = 0.75  # a variable this like a setting's is a slip; one less so may be the user's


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

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """Keep the text where YAML would read an account number such as 0123456 as octal."""
        is_plain = re.fullmatch(r"-?[1-9]\d*|0", node.value)
        return int(node.value) if is_plain else str(node.value)

    def construct_fraction(self, node: yaml.ScalarNode) -> float | str:
        """Keep the text of 1.10, which may be a folder or a code. As a number it still serves."""
        is_padded = re.fullmatch(r"\d+\.\d+0|0\d+\.\d+", node.value)
        return str(node.value) if is_padded else self.construct_yaml_float(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_fraction)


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
        _check_profile(config, name, where)  # from the top, so that a mistake is named where it is
    profiles = {name: profile or {} for name, profile in config.profiles.items()}
    for name, profile in profiles.items():
        if profile.get("passwords_file"):
            own_passwords = base / expanded(Path(profile["passwords_file"]))
            profiles[name] = profile | {"passwords_file": own_passwords}
    certificates = base / config.cluster.certificates if config.cluster.certificates else None
    return config.model_copy(
        update={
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
    """Other names are let pass, since the user's own command may read them."""
    known = [key.upper().replace(".", NESTING) for key in _keys(Config)]
    for variable in unknown_variables():
        key = variable.upper().removeprefix(PREFIX)
        section, nesting, rest = key.partition(NESTING)
        close = difflib.get_close_matches(key, [*known, "CONFIG"], 1, SLIP_LIKENESS)
        if not close and nesting:  # the keys below `profiles` and `senders` are the user's
            sections = difflib.get_close_matches(section, ["PROFILES", "SENDERS"], 1)
            close = [one + NESTING + rest for one in sections]
        unknown = f"The environment: {variable} is no setting."
        if close:
            raise UsageError(f"{unknown} Did you mean {PREFIX}{close[0]}?")
        if nesting:
            raise UsageError(f"{unknown} Take its keys from config.example.yaml, or unset it.")


def _from_environment() -> dict[str, Any]:
    """Return what variables such as SCANFOLD_INTAKE__SETTLE_SECONDS set."""
    _refuse_misspelt_variables()
    if not any(map(_is_setting, _variables())):
        return {}  # and the import is saved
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
        return source()
    except SettingsError as error:
        what = str(error).partition(" from source")[0]
        raise UsageError(f'The environment: {what}. Write a list as JSON: ["a", "b"].') from None


def _overlaid(values: object, over: object) -> object:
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


def _parse(path: Path) -> object:
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise UsageError(f"Cannot read the config {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hints = _hints(str(error.problem), path.read_bytes())
        raise UsageError(" ".join([f"{path}{line}: {error.problem}.", *hints])) from None
    except yaml.YAMLError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return {} if values is None else values


def _hints(problem: str, data: bytes) -> list[str]:
    hints = []
    if "\\t" in problem:
        hints.append("Indent with spaces, not tabs.")
    if "`" in problem:
        hints.append("Take out the ``` lines that were copied with the example.")
    if "escape" in problem or "hexadecimal" in problem:
        hints.append("Put a value that has a backslash in single quotes.")
    if "\xa0".encode() in data:
        hints.append("The file has no-break spaces, as text from a web page does.")
        hints.append("Type ordinary ones in their place.")
    return hints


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
            return f'{key} should be a list, such as ["first", "second"]'
        case "path_type":
            return f"{key} should be a path"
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
