"""Our engine in the plain `ocrmypdf` program."""

import subprocess
import sys

import pytest

from tests.support.making import scan
from tests.support.seeing import mupdf_text, recall
from tests.support.texts import CHINESE, ENGLISH


@pytest.mark.parametrize("option", ["--use-threads", "--no-use-threads", "--force-ocr"])
def test_plain_ocrmypdf_reads_any_script_with_our_plugin(tmp_path, option):
    (tmp_path / "in.pdf").write_bytes(scan(ENGLISH, CHINESE))
    command = [sys.executable, "-m", "ocrmypdf", "--plugin", "scanfold.plugin", option, "-j2"]
    subprocess.run([*command, "in.pdf", "out.pdf"], cwd=tmp_path, check=True)
    assert recall(f"{ENGLISH} {CHINESE}", mupdf_text(tmp_path / "out.pdf")) > 0.9
