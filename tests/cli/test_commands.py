import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from PIL import Image

from scanfold import __version__
from tests.classify import cases
from tests.support.making import encrypted, merged, scan, text_pdf
from tests.support.office import files_in
from tests.support.program import SCANFOLD, config_file, scanfold
from tests.support.texts import CHINESE

MIXED = merged(text_pdf("A covering note"), scan("The scanned enclosure", CHINESE))


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(
        [SCANFOLD, *arguments], stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how a terminal says that the program has ended
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inbox/team").mkdir(parents=True)
    files = {
        "a.pdf": text_pdf("A letter"),
        "bad\x1b[2J.pdf": b"not a document",
        "team/c.PDF": MIXED,
        "d.pdf": scan(),
    }
    for name, data in files.items():
        (tmp_path / "inbox" / name).write_bytes(data)
    return tmp_path / "inbox"


def test_help_and_version_load_nothing_heavy():
    script = (
        "import sys, scanfold.cli; "
        "print({'pydantic', 'pymupdf', 'numpy', 'structlog'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert scanfold("--version").stdout == f"scanfold {__version__}\n"
    assert "doctor" in scanfold("--help").stdout
    assert scanfold("run", "--no-such-option").returncode == 2


def test_once_shows_progress_and_a_summary_on_a_terminal(folder):
    code, shown = on_a_terminal("run", folder.parent, "--once")
    assert (code, files_in(folder)) == (1, [])
    assert "━" in shown
    assert "1 to text/, 2 to processed/ (0 to review), 1 failed." in shown
    assert '"event"' not in shown
    assert "bad\x1b" not in shown


def test_classify_prints_a_table_and_changes_nothing(folder):
    before = files_in(folder.parent)
    done = scanfold("classify", folder, "--pages", cwd=folder.parent)
    rows = [line.split()[:4] for line in done.stdout.splitlines()]
    assert [f"{folder}/team/c.PDF", "mixed", "2-3"] in rows
    assert ["page", "2", "scan", "yes"] in rows
    assert done.stdout.endswith("4 files: 1 text, 1 mixed, 1 scanned, 1 not readable\n")
    assert "\x1b" not in done.stdout
    assert (done.returncode, files_in(folder.parent)) == (1, before)


def test_classify_prints_a_line_of_json_a_file(folder):
    done = scanfold(
        "classify", "--json", "--method", "min-chars", folder / "missing.pdf", folder / "team/c.PDF"
    )
    missing, mixed = map(json.loads, done.stdout.splitlines())
    assert "no such file" in missing["error"]["message"]
    assert (mixed["file"], mixed["error"]) == (f"{folder}/team/c.PDF", None)
    assert mixed["pages"][0]["signals"] == {"chars": 13}


def test_text_gives_real_text_where_it_is_good_and_ocr_where_it_is_needed(tmp_path):
    (tmp_path / "a.pdf").write_bytes(merged(MIXED, cases.one_bad_font()))
    text = scanfold("text", tmp_path / "a.pdf", env={"LC_ALL": "C"}).stdout
    assert text.startswith(
        "--- page 1 ---\nA covering note\n\n"
        "--- page 2 ---\nThe scanned enclosure\n\n"
        "--- page 3 ---\n感谢"
    )
    assert (
        text.count("garden committee"),
        text.count("the warehouse"),
        text.count("zduhkrxvh"),
    ) == (2, 1, 0)
    assert os.listdir(tmp_path) == ["a.pdf"]


def test_text_has_options_for_running_text(tmp_path):
    body = "The tenant of {} shall keep the ware-\nhouse in good repair, and shall pay\nfor its {}."
    pages = (
        f"Lease of 2026\n\n{body.format(*words)}\n\n- {n} -"
        for n, words in [(1, ("the yard", "water")), (2, ("the quay", "gas"))]
    )
    (tmp_path / "a.pdf").write_bytes(text_pdf(*pages))
    text = scanfold(
        "text", tmp_path / "a.pdf", "--no-markers", "--strip-headers", "--rejoin"
    ).stdout
    assert text.startswith(
        "The tenant of the yard shall keep the warehouse in good repair, "
        "and shall pay for its water.\n"
    )
    assert "Lease" not in text
    assert "2" not in text


def test_a_text_file_is_written_beside_each_delivery(make_office):
    office = make_office(output={"text_file": True})
    delivery = office.process(MIXED)
    assert delivery.report["output"]["text_file"] == "scan.txt"
    assert "--- page 2 ---\nThe scanned enclosure" in delivery.path.with_suffix(".txt").read_text()
    assert (
        office.process(text_pdf("Hello")).path.with_suffix(".txt").read_text()
        == "--- page 1 ---\nHello\n"
    )


def test_render_writes_the_scanned_pages_or_those_named(tmp_path):
    (tmp_path / "a.pdf").write_bytes(MIXED)
    scanfold("render", tmp_path / "a.pdf", "--out", tmp_path / "scanned")
    scanfold(
        "render", tmp_path / "a.pdf", "--out", tmp_path / "named", "--pages", "1,3-", "--dpi", 72
    )
    assert files_in(tmp_path / "scanned") == ["a-002.png", "a-003.png"]
    assert files_in(tmp_path / "named") == ["a-001.png", "a-003.png"]
    assert Image.open(tmp_path / "named/a-001.png").size == (595, 842)
    done = scanfold("render", tmp_path / "a.pdf", "--out", tmp_path / "none", "--pages", "4")
    assert (done.returncode, "from 1 to 3" in done.stderr) == (2, True)


def test_an_encrypted_file_is_rendered_only_on_request(tmp_path):
    (tmp_path / "a.pdf").write_bytes(encrypted(scan()))
    command = "render", tmp_path / "a.pdf", "--out", tmp_path / "out"
    assert (scanfold(*command).returncode, files_in(tmp_path / "out")) == (2, [])
    scanfold(*command, "--allow-plaintext")
    assert (tmp_path / "out/a-001.png").stat().st_mode & 0o077 == 0


def test_doctor_names_what_to_install_and_passes_without_it(tmp_path):
    done = scanfold("doctor", tmp_path / "scans", env={"TESSDATA_PREFIX": str(tmp_path)})
    assert (done.returncode, os.listdir(tmp_path)) == (0, [])
    assert "Install tesseract-ocr-kor" in done.stdout
    assert "A sample page went through OCR" in done.stdout


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"wrokers": 2}, "did you mean workers"),
        ({"folders": {"text": "config.yaml"}}, "set folders.text"),
    ],
)
def test_doctor_fails_if_the_daemon_could_not_work(tmp_path, settings, fix):
    done = scanfold("doctor", tmp_path, "--config", config_file(tmp_path, **settings))
    assert done.returncode == 1
    assert any(line.startswith("FAIL") and fix in line for line in done.stdout.splitlines())


def test_sample_does_not_overwrite(tmp_path):
    (tmp_path / "sample.pdf").write_bytes(b"a contract")
    assert scanfold("sample", cwd=tmp_path).returncode == 1
    assert (tmp_path / "sample.pdf").read_bytes() == b"a contract"
