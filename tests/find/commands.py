"""`find`, `log` and `forget`, called in this process on an office's root."""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path

from scanfold.cli.find import find
from scanfold.cli.forget import forget
from scanfold.cli.log import show_log
from scanfold.tools.find import Query
from tests.support.office import SETTLE


def printed(command, *arguments):
    with redirect_stdout(io.StringIO()) as out:
        code = command(*arguments)
    return code, out.getvalue()


def json_lines(command, *arguments):
    code, text = printed(command, *arguments, True)
    lines = [json.loads(line) for line in text.splitlines()]
    assert code == (0 if lines else 1)
    return lines


def update(office):
    office.follow("catalogue", "words")


def hits(office, *words, **options):
    return json_lines(find, office.config, Query(words=words, **options), 100)


def found(office, *words, **options):
    files = (Path(hit["file"]) for hit in hits(office, *words, **options))
    return sorted(str(file.relative_to(office.root)) for file in files)


def history(office, name=None, since=None):
    return json_lines(show_log, office.config, name, since)


def forgotten(office, *files, code=0):
    """Forget while no daemon runs, start one afterwards, and return what was printed."""
    office.close()
    result, text = printed(forget, office.config, list(map(Path, files)), False, True)
    assert result == code, text
    office.restart()
    return text


def deliver(office, name, data):
    """Return the path of each delivery that a file leads to."""
    before = len(office.announced)
    office.drop(name, data)
    office.wait(SETTLE)
    outputs = (report.output for report in office.announced[before:])
    return [office.config.folder(output.folder) / output.name for output in outputs]


def visible(office):
    """Every file under the root, but for the state folder's and the desk's."""
    files = (path.relative_to(office.root) for path in office.root.rglob("*") if path.is_file())
    return sorted(str(file) for file in files if file.parts[0] not in (".scanfold", "desk"))


def traces(office, word):
    """The paths under the root that have a word in their name or in their bytes."""
    word = word.lower()
    return [
        path
        for path in office.root.rglob("*")
        if word in path.name.lower()
        or (path.is_file() and word.encode() in path.read_bytes().lower())
    ]
