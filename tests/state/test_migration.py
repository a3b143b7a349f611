"""What release 0.1.0 left in its state folder, written here as that release wrote it."""

import hashlib
import json
import stat
from itertools import count

import pytest

from tests.support.faults import faults, in_child
from tests.support.making import scan, signed, text_pdf
from tests.support.office import Office, delivered, sha256
from tests.support.program import scanfold

LINGERING, ONLY_COPY, STAGED, RETRIED = map(
    text_pdf, ("Lingering", "Only copy", "Staged", "Retried")
)


def old_job(office, number, name, data, **fields):
    folder = office.root / f".scanfold/jobs/{number:010d}-0a1b2c3d"
    folder.mkdir(parents=True)
    (folder / "source").write_bytes(data)
    stamp = [1, len(data), 1, 1]
    if (office.inbox / name).exists():
        info = (office.inbox / name).stat()
        stamp = [info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns]
    record = {"format": 1, "id": folder.name, "name": name, "path": name, "sha256": sha256(data)}
    record |= {
        "stamp": stamp,
        "size": len(data),
        "restrictions": [],
        "home": None,
        "stage": "taken",
    }
    record |= {"delivery": None, "replaces": None, "gone_since": None, "unremovable": False}
    (folder / "job.json").write_text(
        json.dumps(record | {"given_up": False, "deaths": {}} | fields)
    )
    return folder


def old_report(folder, name, data):
    return json.dumps({"output": {"folder": folder, "name": name, "sha256": sha256(data)}})


def old_root(office):
    office.close()
    root = office.root
    for name in ("lingering.pdf", "text/lingering.pdf", "failed/retried.pdf"):
        (root / name if "/" in name else office.inbox / name).write_bytes(
            RETRIED if "retried" in name else LINGERING
        )
    delivery = ["text", "lingering.pdf", sha256(LINGERING)]
    old_job(office, 1, "lingering.pdf", LINGERING, stage="delivered", delivery=delivery)
    old_job(office, 2, "board/a.pdf", ONLY_COPY, restrictions=[[0o700, 0, 0, ""]])
    delivery = ["text", "staged.pdf", sha256(STAGED)]
    job = old_job(office, 3, "staged.pdf", STAGED, stage="staged", delivery=delivery)
    staging = root / f"text/.scanfold-{job.name}"
    staging.mkdir()
    (staging / "document").write_bytes(STAGED)
    (staging / "report").write_text(old_report("text", "staged.pdf", STAGED))
    old_job(office, 4, "cut.pdf", STAGED[:300], given_up=True)
    (old_job(office, 5, "damaged.pdf", b"precious") / "job.json").write_text("{")

    (root / "failed/retried.json").write_text(old_report("failed", "retried.pdf", RETRIED))
    (office.inbox / "retried.pdf").write_bytes(RETRIED)
    key = hashlib.sha256(b"retried.pdf" + sha256(RETRIED).encode()).hexdigest()[:32]
    request = {"replaces": ["failed", "retried.pdf", sha256(RETRIED)]}
    (root / f".scanfold/redo-{key}.json").write_text(json.dumps(request))

    (root / "processed/lease.pdf").write_bytes(b"%PDF-")
    (root / "processed/lease.json").write_text("{}")
    (root / ".scanfold/review.jsonl").write_text(
        '\n["processed", "lease.pdf", 2, "It is signed."]\n["proc'
    )


def check_all_is_taken_over(office):
    office.restart()
    office.drain()
    assert office.contents("text") == {
        "board/a.pdf": ONLY_COPY,
        "lingering.pdf": LINGERING,
        "retried.pdf": RETRIED,
        "staged.pdf": STAGED,
    }
    assert stat.S_IMODE((office.root / "text/board").stat().st_mode) & 0o077 == 0
    assert office.holds("failed") == ["cut.json", "cut.pdf"]
    office.wait(31 * 86400)  # these records do not say which inbox their files were in
    assert office.holds("inbox") == office.debris() == []
    assert [p.read_bytes() for p in office.root.glob(".scanfold/damaged/*/source")] == [b"precious"]
    assert [entry.name for entry in office.journal() if entry.status == "review"] == ["lease.pdf"]


def test_jobs_the_review_list_and_retries_migrate(office):
    old_root(office)
    before = json.loads(scanfold("status", office.root, "--json").stdout)
    assert [entry["name"] for entry in before["working"]] == [
        "board/a.pdf",
        "staged.pdf",
        "cut.pdf",
    ]
    check_all_is_taken_over(office)
    after = json.loads(scanfold("status", office.root, "--json").stdout)
    assert [entry["name"] for entry in before["review"]] == ["lease.pdf"]
    assert before["review"][0] in after["review"]
    assert "lingering.pdf" not in [report.source.name for report in office.announced]


def test_a_migration_may_be_killed_at_any_step(tmp_path):
    for step in count(0, 2):
        office = Office(tmp_path / str(step) / "scans")

        def migrate(office=office, step=step):
            old_root(office)
            with faults(crash_at=step):
                office.restart()

        was_killed = in_child(office, migrate)
        check_all_is_taken_over(office)
        office.close()
        if not was_killed:
            break
    assert step > 10


def test_the_pages_that_it_had_read_are_not_read_again(office, monkeypatch):
    from scanfold.content.layer import page

    source = signed(scan("Agreed"))
    office.process(source, "first.pdf")
    (pages,) = office.root.glob(".scanfold/arrivals/*/pages")
    saved = json.loads((pages / "1.json").read_text())
    (pages / "1.json").write_text(
        json.dumps({key: saved[key] for key in ("page", "concern", "numbers")})
    )
    pages.rename(old_job(office, 9, "a.pdf", source) / "pages")
    monkeypatch.setattr(page, "read_page", lambda *_: pytest.fail("it was read again"))
    office.restart()
    office.wait(0)
    assert delivered(office.root / "processed/a.pdf").report["pages"][0]["ocr"]["words"] == 1
