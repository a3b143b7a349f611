"""Reading the config file's YAML, and catching what YAML would read differently than it was meant.

These checks apply only to text that has no straight quotes around it, so quotes make any value
count exactly as it stands.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from scanfold.config_values import unquoted
from scanfold.errors import UsageError

TAG = "tag:yaml.org,2002:"
ODD_SPACE = "[\xa0\u2007\u202f\u3000]"  # YAML takes these for letters
ODD_SPACE_IN_SYNTAX = re.compile(rf"(?:^-|:){ODD_SPACE}|{ODD_SPACE}#")
FULL_WIDTH_SEPARATOR = re.compile("[，、；]")
# For a text that was refused: what in it may be the cause, and the advice to give then.
HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "```": "Take out the ``` lines that were copied with the example.",
    "[\xa0\u2007\u202f]": "It has no-break spaces, as text from a web page does. "
    "Type ordinary ones in their place.",
    "[\u3000、【】！-～]": "It has full-width characters. "
    "Type spaces, digits and : , [ ] { } in their half-width forms.",
    "[“”„‘’«»「」]": 'It has curly quotes. Type straight ones: "like this".',
}
# For a line that is no valid YAML, if it has none of those.
SYNTAX_HINTS = {
    r'"[^"]*\\': "Put a value that has a backslash in single quotes.",
    r"^[^\"']*(?:\{\s*\w+(?::%.*)?\s*\}|: +[%@*&!]|: [^{]*: )": (
        'Put the value in quotes, as in name: "{date} {sender}".'
    ),
    '", *"[^]]*$': 'Put a list in square brackets: ["first", "second"].',
}


def read_yaml(path: Path) -> object:
    """Return the values in a config file, or raise a UsageError that names the line."""
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise UsageError(f"Cannot read the config {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        where = f"{path}, line {error.problem_mark.line + 1}" if error.problem_mark else path
        raise UsageError(" ".join([f"{where}: {error.problem}.", *_advice(error)])) from None
    except yaml.YAMLError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return {} if values is None else values


def hints(texts: Sequence[str], causes: dict[str, str] = HINTS) -> list[str]:
    """Return advice on each kind of character in refused texts that may be the cause."""
    return [advice for cause, advice in causes.items() if any(map(re.compile(cause).search, texts))]


def _advice(error: yaml.MarkedYAMLError) -> list[str]:
    """Return hints for the line of an error, and for the line before, where it often begins."""
    mark = error.problem_mark
    if mark is None or mark.buffer is None:
        return []
    lines = mark.buffer.splitlines()
    near = lines[max(0, mark.line - 1) : mark.line + 1]
    if error.context_mark:
        near += lines[error.context_mark.line : error.context_mark.line + 1]
    near = [re.sub(r"(?:^| )#(?!\{).*", "", line) for line in near]  # without comments
    return hints(near) or hints(near, SYNTAX_HINTS)


def _mistake(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _is_unquoted(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.style is None


class _Loader(yaml.SafeLoader):
    """YAML's safe loader, with a check or a correction for each kind of node."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """Refuse a key that is set twice, since YAML would drop the first one's whole section."""
        seen: set[str] = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise _mistake(key, f"{key.value} is set twice; keep one")
            seen.add(str(key.value))
            if key.tag == f"{TAG}bool":  # a folder or a sender that is called "no" or "on"
                key.tag = f"{TAG}str"
            if _is_unquoted(key) and re.match(ODD_SPACE, key.value):
                raise _mistake(key, "the line is not indented with ordinary spaces")
            starts_below_key = value.start_mark.line > key.start_mark.line
            has_several_lines = value.end_mark.line > value.start_mark.line
            if _is_unquoted(value) and starts_below_key and has_several_lines:
                raise _mistake(
                    value,
                    "these lines are read as one text; write each as `- item` or `key: value`",
                )
        return super().construct_mapping(node, deep)

    def construct_sequence(self, node: yaml.SequenceNode, deep: bool = False) -> Any:
        """Refuse `[A，B]`, which YAML reads as a list of one."""
        for item in node.value:
            if node.flow_style and _is_unquoted(item) and FULL_WIDTH_SEPARATOR.search(item.value):
                raise _mistake(
                    item,
                    "only a plain comma separates items; put an item that has another in quotes",
                )
        return super().construct_sequence(node, deep)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        """Remove curly quotes around a text, and refuse a space that YAML takes for a letter."""
        text = str(self.construct_scalar(node))
        if not _is_unquoted(node):
            return text
        if ODD_SPACE_IN_SYNTAX.search(text):
            raise _mistake(node, "an ordinary space belongs after `:` and `-`, and before `#`")
        end = node.end_mark
        if re.match(r" +#\{", (end.buffer or "")[end.pointer :]):
            raise _mistake(node, "the # in this value begins a comment")
        try:
            return unquoted(text)
        except ValueError as error:
            raise _mistake(node, str(error)) from None

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """Keep the text where YAML would read an account number such as 0123456 as octal."""
        is_plain = re.fullmatch(r"-?[1-9]\d*|0", node.value)
        return int(node.value) if is_plain else str(node.value)

    def construct_fraction(self, node: yaml.ScalarNode) -> float | str:
        """Keep the text of 1.10, which may be a folder or a code. A number's key still takes it."""
        is_padded = re.fullmatch(r"\d+\.\d+0|0\d+\.\d+", node.value)
        return str(node.value) if is_padded else self.construct_yaml_float(node)


_Loader.add_constructor(f"{TAG}str", _Loader.construct_text)
_Loader.add_constructor(f"{TAG}timestamp", _Loader.construct_text)  # no key takes one
_Loader.add_constructor(f"{TAG}int", _Loader.construct_whole_number)
_Loader.add_constructor(f"{TAG}float", _Loader.construct_fraction)
