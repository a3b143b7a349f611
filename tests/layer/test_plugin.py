"""Our engine in the plain `ocrmypdf` program."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from scanfold import plugin
from tests.support.making import scan
from tests.support.seeing import mupdf_text, recall
from tests.support.texts import CHINESE, ENGLISH


@pytest.mark.parametrize("option", ["--use-threads", "--no-use-threads", "--force-ocr"])
def test_plain_ocrmypdf_reads_any_script_with_our_plugin(tmp_path, option):
    (tmp_path / "in.pdf").write_bytes(scan(ENGLISH, CHINESE))
    command = [sys.executable, "-m", "ocrmypdf", "--plugin", "scanfold.plugin", option, "-j2"]
    subprocess.run([*command, "in.pdf", "out.pdf"], cwd=tmp_path, check=True)
    assert recall(f"{ENGLISH} {CHINESE}", mupdf_text(tmp_path / "out.pdf")) > 0.9


@pytest.mark.parametrize(
    ("change", "is_ours"),
    [
        ({}, True),
        ({"plugins": ["scanfold.plugin", "another_engine"]}, False),
        ({"ocr_engine": "none"}, False),
        ({"clean": True}, False),
        ({"lossless_reconstruction": False}, False),
    ],
)
def test_a_raster_that_something_else_uses_is_left_alone(change, is_ours):
    usual = {"plugins": ["scanfold.plugin"], "ocr_engine": "auto", "lossless_reconstruction": True}
    unused = dict.fromkeys(["clean", "remove_vectors", "keep_temporary_files"], False)
    assert plugin._is_only_for_us(SimpleNamespace(**usual | unused | change)) is is_ours
