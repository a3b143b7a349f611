"""The folders whose files a conversion must not change."""

from tests.support.making import scan
from tests.support.office import files_in
from tests.support.seeing import mupdf_text

SCAN = scan("The lighthouse")
SYSTEM_FOLDERS = (
    ".snapshots",
    ".git",
    "#recycle",
    "$RECYCLE.BIN",
    "@Recycle",
    "@Recently-Snapshot",
)
IN_SYSTEM_FOLDERS = [f"box/{folder}/2019/a.pdf" for folder in SYSTEM_FOLDERS]
KEPT_BY_DAEMON = [f"scans/{folder}/a.pdf" for folder in ("inbox", "originals", "failed")]


def fill(shelf, names):
    for name in ("box/a.pdf", *names):
        shelf.put(name, SCAN)


def changed_files(top):
    return [name for name in files_in(top) if (top / name).read_bytes() != SCAN]


def test_in_place_leaves_hidden_and_system_folders_alone(shelf):
    fill(shelf, IN_SYSTEM_FOLDERS)
    shelf.convert()
    assert changed_files(shelf.tree) == ["box/a.pdf"]
    assert set(files_in(shelf.tree)) == {"box/a.pdf", *IN_SYSTEM_FOLDERS}


def test_out_copies_hidden_and_system_folders_unconverted(shelf, tmp_path):
    fill(shelf, IN_SYSTEM_FOLDERS)
    shelf.convert(tmp_path / "out")
    assert changed_files(tmp_path / "out") == ["box/a.pdf"]
    assert set(files_in(tmp_path / "out")) == {"box/a.pdf", *IN_SYSTEM_FOLDERS}


def test_in_place_recognises_a_daemons_root_by_its_state_folder(shelf):
    fill(shelf, KEPT_BY_DAEMON)
    (shelf.tree / "scans/.scanfold").mkdir()
    summary = shelf.convert()
    assert changed_files(shelf.tree) == ["box/a.pdf"]
    assert set(files_in(shelf.tree)) == {"box/a.pdf", *KEPT_BY_DAEMON}
    for folder in ("inbox", "originals", "failed"):
        assert f"scans/{folder}: These files belong" in summary


def test_out_gives_searchable_copies_of_a_daemons_files_and_leaves_those_alone(shelf, tmp_path):
    shelf.put("scans/originals/a.pdf", SCAN)
    (shelf.tree / "scans/.scanfold").mkdir()
    shelf.convert(tmp_path / "out")
    assert changed_files(shelf.tree) == []
    assert "lighthouse" in mupdf_text(tmp_path / "out/scans/originals/a.pdf")
