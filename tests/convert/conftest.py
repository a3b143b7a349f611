import asyncio
import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from scanfold.cli.convert import ConvertProgress, summary_lines
from scanfold.config import Config
from scanfold.tools.convert.ledger import Ledger
from scanfold.tools.convert.run import Conversion
from scanfold.tools.local_runner import LocalRunner
from tests.support.office import Inline

LONG_AGO = 1_500_000_000


@pytest.fixture
def shelf(tmp_path):
    tree, workers, reports = tmp_path / "tree", Inline(), []

    def put(name, data, mode=0o640):
        path = tree / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(mode)
        os.utime(path, (LONG_AGO, LONG_AGO))
        return path

    def convert(out=None, source=tree, **settings):
        config = Config(**settings)
        with closing(Ledger(tmp_path / "state")) as ledger:
            conversion = Conversion(config, source, out, ledger, ConvertProgress(), reports.append)
            summary = asyncio.run(
                conversion.run(LocalRunner(config, workers, tmp_path / "scratch"))
            )
        return "\n".join(summary_lines(summary, 0))

    def at(kind, happening):
        workers.before = lambda task: isinstance(task, kind) and happening()

    return SimpleNamespace(
        tree=tree, workers=workers, put=put, convert=convert, at=at, reports=reports
    )
