"""Roots that earlier releases left when they were killed are taken up whole.

tests/released/make_roots.py made them, and says what each holds. Unpacking gives every file a new
inode and change time, as a restore from a backup does. The tests look only at what users see.
"""

import hashlib
import json
import tarfile
from pathlib import Path

import pymupdf
import pytest

from tests.released.make_roots import PROFILES
from tests.stack.paper import stack
from tests.support.making import merged, text_pdf
from tests.support.office import SETTLE
from tests.support.program import config_file, scanfold
from tests.support.receiver import receiving

RELEASED = Path(__file__).parents[1] / "released"


def unpack(name, folder):
    with tarfile.open(RELEASED / f"{name}.tar.xz") as tar:
        tar.extractall(folder, filter="tar")
    return folder / "scans"


@pytest.fixture
def start_on(tmp_path, make_office):
    def start(name):
        unpack(name, tmp_path)
        return make_office(profiles=PROFILES)

    return start


def documents(root):
    """Return the words of each delivery, by its path. Its report must be about that very file."""
    found = {}
    for path in [*root.glob("text/**/*.pdf"), *root.glob("processed/**/*.pdf")]:
        name = str(path.relative_to(root))
        assert report(root, name)["output"]["sha256"] == sha256(path.read_bytes())
        found[name] = " ".join(page.get_text().strip() for page in pymupdf.open(path))
    return found


def report(root, name):
    return json.loads((root / name).with_suffix(".json").read_bytes())


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def deliveries_in_journal(root):
    lines = (root / ".scanfold/journal.jsonl").read_text().splitlines()
    return [json.loads(line)["event"] for line in lines if line.strip()].count("delivered")


def assert_nothing_is_left(root):
    assert [path for path in root.glob("inbox/**/*") if path.is_file()] == []
    assert list(root.rglob(".*")) == [root / ".scanfold"]
    assert list(root.glob(".scanfold/damaged/*")) == []


def finish(office):
    """Let all work end. A further restart must then change nothing."""
    office.drain()
    before = documents(office.root), deliveries_in_journal(office.root)
    office.restart()
    office.drain()
    assert (documents(office.root), deliveries_in_journal(office.root)) == before
    assert_nothing_is_left(office.root)


def test_stacks_are_finished_and_an_upload_is_completed(start_on, tmp_path):
    office = start_on("8c274f1-stacks")
    office.wait(SETTLE)
    office.drop("upload.pdf", (tmp_path / "upload.pdf").read_bytes())
    finish(office)
    assert documents(office.root) == {
        "text/lingering.pdf": "Anna",
        "text/lingering-2.pdf": "Ben",
        "text/singles/staged.pdf": "Cleo",
        "text/singles/staged-2.pdf": "Dora",
        "text/singles/staged-3.pdf": "Emil",
        "text/upload.pdf": "Uma Udo",
    }
    assert deliveries_in_journal(office.root) == 6
    assert office.holds("originals") == ["lingering.pdf", "singles/staged.pdf"]
    assert office.holds("failed") == []


def test_a_lingering_stack_still_grows_and_an_upload_that_stays_cut_fails(start_on):
    office = start_on("8c274f1-stacks")
    office.wait(SETTLE)
    so_far = (office.root / "inbox/lingering.pdf").read_bytes()
    office.drop("lingering.pdf", merged(so_far, stack("Bert | Fay")))
    finish(office)
    expected = ["Anna", "Ben Bert", "Cleo", "Dora", "Emil", "Fay"]
    assert sorted(documents(office.root).values()) == expected
    assert deliveries_in_journal(office.root) == 7
    assert report(office.root, "failed/upload.pdf")["error"]["code"] == "incomplete"


def test_a_continued_scan_replaces_its_shorter_version(start_on):
    office = start_on("8c274f1-continued")
    finish(office)
    assert documents(office.root) == {"text/scan.pdf": "Anna Bert"}
    assert report(office.root, "text/scan.pdf")["supersedes"]["original"] == "scan.pdf"
    assert (deliveries_in_journal(office.root), office.holds("originals")) == (2, ["scan.pdf"])


def test_collating_goes_on_and_stays_in_doubt_after_a_failed_pairing(start_on):
    office = start_on("8c274f1-collating")
    office.wait(SETTLE)
    office.drop("waiting/backs.pdf", text_pdf("four", "two"))
    for folder in ("spoilt", "unpaired"):
        office.drop(f"{folder}/next-fronts.pdf", text_pdf(f"{folder}-front"))
        office.wait(SETTLE)
        office.drop(f"{folder}/next-backs.pdf", text_pdf(f"{folder}-back"))
        office.wait(SETTLE)
    finish(office)
    found = documents(office.root)
    sound = {words for name, words in found.items() if report(office.root, name)["status"] == "ok"}
    assert sound == {"one two three four", "five six seven eight"}
    in_doubt = " ".join(words for words in found.values() if words not in sound)
    expected = "lone short too many backs spoilt-front spoilt-back unpaired-front unpaired-back"
    assert sorted(in_doubt.split()) == sorted(expected.split())
    assert deliveries_in_journal(office.root) == len(found)
    assert office.holds("failed") == ["spoilt/backs.json", "spoilt/backs.pdf"]


def test_retries_take_the_places_of_their_old_results(start_on):
    office = start_on("8c274f1-retries")
    originals = office.holds("originals")
    finish(office)
    found = documents(office.root)
    assert found == {
        "text/taken.pdf": "Tara",
        "text/requested.pdf": "Rita",
        "text/singles/stack.pdf": "Anna",
        "processed/singles/stack.pdf": "Dear Ben",
        "text/singles/stack-2.pdf": "Cleo",
        "processed/decided/fronts.pdf": "Dear Ben overleaf",
    }
    assert {report(office.root, name)["status"] for name in found} == {"ok"}
    assert deliveries_in_journal(office.root) == 4 + 4  # before the retries, and by them
    assert (office.holds("failed"), office.holds("originals")) == ([], originals)


def test_the_first_releases_work_is_finished(start_on):
    office = start_on("7abd0b7-first_release")
    finish(office)
    assert documents(office.root) == {
        "text/lingering.pdf": "Anna",
        "text/staged.pdf": "Cleo",
        "text/taken.pdf": "Tara",
        "text/requested.pdf": "Rita",
    }
    assert office.holds("failed") == []


def test_calls_notices_to_check_search_and_forget_go_on_where_they_stopped(tmp_path):
    root, calls = unpack("8c274f1-followers", tmp_path), tmp_path / "calls"
    command = ["sh", "-c", f'basename "$0" >> {calls}', "{file}"]
    with receiving() as server:
        settings = {"after_delivery": {"command": command}, "notify": {"urls": [server.url]}}
        config = config_file(tmp_path, root=root, intake={"settle_seconds": 0.1}, **settings)
        scanfold("run", "--once", "--config", config)
    assert sorted(calls.read_text().split()) == ["uncalled.pdf", "untold.pdf"]
    (message,) = (notice["message"] for notice in server.notices if "failed" in notice["title"])
    assert [name for name in ("done", "open", "untold") if f"{name}.pdf" in message] == ["untold"]
    assert sorted(page.stem for page in root.glob("to-check/*")) == ["open", "untold"]
    assert documents(root) == {"text/found.pdf": "lighthouse", "text/uncalled.pdf": "harbour"}
    assert "found.pdf" in scanfold("find", "lighthouse", "--config", config).stdout
    files = [path for path in root.rglob("*") if path.is_file()]
    assert [path for path in files if b"zebulon" in path.read_bytes().lower()] == []
    assert_nothing_is_left(root)


def test_convert_knows_what_it_has_done_and_which_outputs_are_its_own(tmp_path):
    source, out = unpack("8c274f1-converted", tmp_path), tmp_path / "out"
    ledgers = tmp_path / "home/scanfold/convert" / sha256(f"{source}\0{out}".encode())[:16]
    ledgers.mkdir(parents=True)
    (tmp_path / "ledger.sqlite").rename(ledgers / "ledger.sqlite")
    (source / "changed.pdf").write_bytes(text_pdf("new words"))
    environment = {"XDG_STATE_HOME": str(tmp_path / "home")}
    result = scanfold("convert", source, "--out", out, env=environment)
    assert "1 done before, 0 failed" in result.stdout + result.stderr
    assert (out / "changed.pdf").read_bytes() == text_pdf("new words")
