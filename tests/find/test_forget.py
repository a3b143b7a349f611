"""`scanfold forget`: all of the document goes, and nothing else does."""

import json
import os
import shutil
import stat
import tempfile
from contextlib import closing

import pytest

from scanfold.cli.forget import RETURNING, forget
from scanfold.cli.retry import put_back
from scanfold.errors import UsageError
from scanfold.followers.forgetting import ForgetRequest
from scanfold.state import layout
from scanfold.state import status as state
from scanfold.steps.work import CONVERTED
from scanfold.workers import tasks
from tests.find.commands import (
    deliver,
    forgotten,
    found,
    history,
    printed,
    traces,
    update,
    visible,
)
from tests.stack.paper import documents, stack
from tests.support.making import encrypted, opened, scan, signed, text_pdf
from tests.support.office import LINGER, SETTLE, files_in, sha256
from tests.support.program import eventually, scanfold
from tests.support.seeing import mupdf_text

PRIVATE, OTHER = text_pdf("Zanzibar Clinic\nDate: 21 December 2026"), text_pdf("Minutes")
COLLATE = {"collate": True, "collate_seconds": 60}


def edit(path, note):
    document = opened(path.read_bytes())
    document[0].insert_text((72, 400), note)
    path.write_bytes(document.tobytes())


def kept(text):
    return text.partition("Kept")[2]


def stall(office, kind):
    """Tasks of one kind do not end, until the returned function is called."""
    run = office.workers.run

    async def stalling(task, priority):
        if isinstance(task, kind):
            await office._sleep(3600)
        return await run(task, priority)

    office.workers.run = stalling
    return lambda: setattr(office.workers, "run", run)


def drop_until(office, stage, name, data):
    """Let the daemon get so far with a file."""
    office.drop(name, data)
    if stage != "unseen":
        go_on = stall(office, {"copied": tasks.Inspect, "planned": tasks.FindFields}[stage])
        office.wait(SETTLE)
        go_on()


def as_first_release(office):
    """It had no journal, and its reports lacked what came later."""
    office.drain()
    for name in ("journal.jsonl", "catalogue.sqlite"):
        (office.config.folder("state") / name).unlink()
    for path in office.root.glob("[!.]*/*.json"):
        report = json.loads(path.read_bytes())
        for key in ("id", "profile", "other_sources", "removed", "fields"):
            del report[key]
        del report["output"]["text_sha256"]
        for page in report["pages"]:
            del page["origin"]
        path.write_text(json.dumps(report))


def test_every_copy_word_and_name_goes(make_office):
    output = {"name": "{sender}/{date} {sender}", "text_file": True}
    office = make_office(output=output, senders={"Zanzibar": ["Zanzibar Clinic"]})
    office.process(OTHER, "other.pdf")
    others = visible(office)
    path = office.process(PRIVATE, "a.pdf").path
    office.process(PRIVATE, "post/again.pdf")
    shutil.copy(path, office.root / "processed/copy.bak")
    path.with_suffix(".txt").rename(office.root / "text/renamed.txt")
    update(office)
    assert "Out of reach" in forgotten(office, path)
    assert (visible(office), traces(office, "zanzibar")) == (others, [])
    assert len(list(office.root.glob(".scanfold/arrivals/*"))) == 1
    assert [line["event"] for line in history(office)] == ["arrived", "delivered", "forgotten"]
    assert found(office, "minutes") == ["text/other.pdf"]
    assert office.process(PRIVATE).report["notes"] == []


def test_nothing_goes_in_a_dry_run_or_without_a_yes(office):
    path = office.process(PRIVATE).path
    before = visible(office)
    code, text = printed(forget, office.config, [path], True, False)
    assert (code, [name for name in before if name not in text]) == (0, [])
    with pytest.raises(UsageError, match="--yes"):
        forget(office.config, [path], False, False)
    assert visible(office) == before


def test_a_name_that_fits_two_files_is_refused(office):
    office.process(PRIVATE, "one/a.pdf")
    office.process(OTHER, "two/a.pdf")
    with pytest.raises(UsageError, match="Give its path"):
        forgotten(office, "a.pdf")


@pytest.mark.parametrize("later", [0, LINGER], ids=["while it lingers", "after it left"])
def test_a_name_that_the_scanner_has_used_twice_is_refused(office, later):
    older = office.process(OTHER, "Scan.pdf").path
    office.wait(LINGER)
    newer = office.process(PRIVATE, "Scan.pdf").path
    office.wait(later)
    with pytest.raises(UsageError) as refusal:
        forgotten(office, "Scan.pdf")
    assert [path for path in (older, newer) if str(path) not in str(refusal.value)] == []
    office.restart()
    forgotten(office, "text/Scan-2.pdf")
    assert visible(office) == ["text/Scan.json", "text/Scan.pdf"]


def test_a_name_that_fits_a_delivery_and_a_waiting_file_is_refused(office):
    office.process(OTHER, "Scan.pdf")
    office.drop("Scan.pdf", PRIVATE)
    with pytest.raises(UsageError, match="Give its path"):
        forgotten(office, "Scan.pdf")


@pytest.mark.parametrize("folder", ["originals", "originals/post"])
def test_nothing_goes_while_a_share_is_not_mounted(office, folder):
    first, _ = deliver(office, "post/a.pdf", stack("zanzibar | two"))
    seen = {str(office.root / folder): [1, "nfs"]}
    (office.config.folder("state") / "mounts.json").write_text(json.dumps(seen))
    before = visible(office)
    forgotten(office, first, code=1)
    assert visible(office) == before


def test_a_copy_in_a_recycle_bin_goes_too(office):
    path = office.process(PRIVATE).path
    (office.root / "text/#recycle").mkdir()
    shutil.copy(path, office.root / "text/#recycle/old.pdf")
    forgotten(office, path)
    assert visible(office) == []


def test_the_senders_folder_in_to_check_goes_too(make_office):
    office = make_office(output={"name": "{sender}/{name}"}, senders={"Zanzibar": ["Zanzibar"]})
    path = office.process(signed(scan("Zanzibar Clinic"))).path
    office.follow()
    assert office.holds("to_check") == ["Zanzibar/scan.html"]
    forgotten(office, path)
    assert traces(office, "zanzibar") == []


def test_what_a_killed_worker_left_goes_wherever_the_daemons_tmpdir_was(
    office, monkeypatch, tmp_path
):
    path, state_folder = office.process(PRIVATE).path, office.config.folder("state")
    (tmp_path / "temp").mkdir()
    with monkeypatch.context() as patch, closing(layout.Claim(office.config)) as claim:
        patch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
        claim.describe(office.config)
        with layout.scratch_space(state_folder) as scratch:
            pass
    scratch.mkdir()
    (scratch / "page.png").touch()
    forgotten(office, path)
    assert os.listdir(tmp_path / "temp") == []


def is_private(path):
    return stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_its_stack_is_closed_to_colleagues_and_stays_so_as_it_grows(office):
    first, _ = deliver(office, "a.pdf", stack("zanzibar | two"))
    assert "closed to all but scanfold's user" in forgotten(office, first)
    assert (is_private(office.root / "originals/a.pdf"), office.holds("inbox")) == (True, [])
    (third,) = deliver(office, "a.pdf", stack("zanzibar | two | three"))
    assert [is_private(path) for path in (office.root / "originals").iterdir()] == [True, True]
    assert (documents(office), is_private(third)) == (["three", "two"], False)


def test_another_document_of_a_closed_stack_is_retried_for_its_own_readers(make_office):
    office = make_office(pages={"collate": True})
    office.drop("a.pdf", stack("zanzibar | two"))
    office.drain()
    office.drain()  # its backs never come
    forgotten(office, office.root / "text/a.pdf")
    assert put_back(office.config, [], review=True) == 0
    assert is_private(office.inbox / "a.pdf")
    office.drain()
    assert (documents(office), is_private(office.root / "text/a-2.pdf")) == (["two"], False)
    assert (len(office.announced), is_private(office.root / "originals/a.pdf")) == (3, True)


def test_a_failed_file_goes_with_its_page_in_to_check(office):
    path = office.process(encrypted(PRIVATE, "sesame"), "zanzibar.pdf").path
    office.follow("to_check")
    assert office.holds("to_check")
    forgotten(office, path)
    assert (visible(office), traces(office, "zanzibar")) == ([], [])


def test_a_folder_called_damaged_is_like_any_other(office):
    office.process(OTHER, "damaged/parcels/other.pdf")
    others = visible(office)
    forgotten(office, office.process(PRIVATE, "damaged/parcels/a.pdf").path)
    assert visible(office) == others


def test_a_stack_is_kept_and_named_until_all_its_documents_are_forgotten(office):
    first, second = deliver(office, "a.pdf", stack("zanzibar | two"))
    update(office)
    (folder,) = office.root.glob(".scanfold/arrivals/*")
    (folder / CONVERTED).touch()  # as for a TIFF, whose continuation is known by it
    assert "originals/a.pdf" in kept(forgotten(office, first))
    assert (folder / CONVERTED).exists()
    office.drain()
    assert (documents(office), found(office, "zanzibar")) == (["two"], [])
    assert office.holds("originals") == ["a.pdf"]
    forgotten(office, second)
    assert visible(office) == []


def test_a_stack_that_is_still_in_work_keeps_its_other_documents(office):
    run = office.workers.run

    async def stall(task, priority):
        if isinstance(task, tasks.FindFields) and "two" in mupdf_text(task.pdf):
            await office._sleep(3600)
        return await run(task, priority)

    office.workers.run = stall
    (first,) = deliver(office, "a.pdf", stack("zanzibar | two"))
    office.workers.run = run
    forgotten(office, first, code=1)
    office.drain()
    assert documents(office) == ["two"]


def test_the_read_pages_of_an_encrypted_file_go_when_its_work_is_cancelled(office):
    run = office.workers.run

    async def stall(task, priority):
        if isinstance(task, tasks.Assemble):
            await office._sleep(3600)
        return await run(task, priority)

    office.workers.run = stall
    data, scratch = encrypted(scan("Zanzibar Clinic")), office.root.parent / "scratch"
    office.drop("a.pdf", data)
    office.wait(SETTLE)
    assert files_in(scratch)
    ForgetRequest(documents=[], sources=[sha256(data)]).leave(office.config.folder("state"))
    office.follow("forgetting")
    assert files_in(scratch) == []


def test_both_sides_of_a_collated_document_go(make_office):
    office = make_office(pages=COLLATE)
    deliver(office, "a.pdf", stack("one three"))
    forgotten(office, *deliver(office, "b.pdf", stack("four two")))
    office.drain()
    assert (visible(office), office.debris()) == ([], [])


def test_other_fronts_with_the_same_backs_are_another_document(make_office):
    office = make_office(pages=COLLATE)
    for fronts in ("other", "zanzibar"):
        deliver(office, f"{fronts}.pdf", stack(fronts))
        (path,) = deliver(office, f"{fronts}-backs.pdf", stack("terms"))
    forgotten(office, path)
    assert documents(office) == ["other terms"]


def test_the_beginning_of_a_continued_scan_goes_too(office):
    office.process(text_pdf("Zanzibar"), "a.pdf")
    path = office.process(text_pdf("Zanzibar", "continued"), "a.pdf").path
    assert office.holds("originals") == ["a.pdf"]
    forgotten(office, path)
    assert (visible(office), office.debris()) == ([], [])


def test_a_continuation_that_is_planned_goes_too(office):
    path = office.process(stack("zanzibar"), "a.pdf").path
    drop_until(office, "planned", "a.pdf", stack("zanzibar continued"))
    forgotten(office, path)
    office.drain()
    assert (visible(office), office.debris()) == ([], [])


@pytest.mark.parametrize("stage", ["unseen", "copied"])
def test_a_file_under_its_name_that_nobody_has_seen_stays_and_is_named(office, stage):
    path = office.process(first := stack("zanzibar"), "a.pdf").path
    drop_until(office, stage, "a.pdf", stack("two three"))
    assert f"{RETURNING}\n  {office.inbox / 'a.pdf'}" in forgotten(office, path, code=1)
    office.drain()
    assert documents(office) == ["two three"]
    assert first not in office.contents("originals").values()


def test_what_is_delivered_while_the_user_is_asked_goes_too(office, monkeypatch):
    path = office.process(stack("zanzibar"), "a.pdf").path
    office.drop("a.pdf", stack("zanzibar continued"))
    monkeypatch.setitem(forget.__globals__, "_is_confirmed", lambda: office.wait(SETTLE) or True)
    assert forget(office.config, [path], False, False) == 0
    assert visible(office) == []


@pytest.mark.parametrize("stage", ["unseen", "copied"])
def test_a_second_drop_of_a_kept_stack_does_not_bring_it_back(office, stage):
    first, _ = deliver(office, "a.pdf", stack("zanzibar | two"))
    drop_until(office, stage, "b.pdf", (office.inbox / "a.pdf").read_bytes())
    forgotten(office, first)
    office.drain()
    assert (documents(office), office.holds("originals")) == (["two"], ["a.pdf"])


def test_a_second_drop_that_is_the_last_copy_of_its_stack_stays(office):
    first, _ = deliver(office, "a.pdf", stack("zanzibar | two"))
    office.drain()
    again = (office.root / "originals/a.pdf").rename(office.inbox / "b.pdf")
    assert RETURNING in forgotten(office, first, code=1)
    assert again.exists()


@pytest.mark.parametrize("named", [0, 1], ids=["the first", "the second"])
def test_a_delivery_that_was_put_back_goes_with_what_it_became(make_office, named):
    office = make_office(profiles={"slim": {"pages": {"drop_blank": True}}})
    first, _ = deliver(office, "a.pdf", stack("zanzibar _ end | two"))
    (second,) = deliver(office, "slim/b.pdf", first.read_bytes())
    office.drain()
    assert "originals/a.pdf" in kept(forgotten(office, [first, second][named]))
    assert visible(office) == ["originals/a.pdf", "text/a-2.json", "text/a-2.pdf"]
    assert [line["event"] for line in history(office)].count("delivered") == 1


def test_a_waiting_call_and_the_last_status_lose_its_name(make_office):
    office = make_office(after_delivery={"command": ["false"]})
    path = office.process(PRIVATE, "zanzibar.pdf").path
    office.follow("calls", in_full=False)
    state.save(office.config.folder("state"), office.state())
    assert {"calls", ".scanfold"} <= {one.parent.name for one in traces(office, "zanzibar")}
    forgotten(office, path)
    assert traces(office, "zanzibar") == []


def test_a_longer_delivery_that_holds_its_pages_is_named(make_office):
    office = make_office(
        profiles={"pairs": {"pages": {"split_every": 2}}}, pages={"split_every": 1}
    )
    pair, _ = deliver(office, "pairs/a.pdf", stack("zanzibar two three"))
    first, *_ = deliver(office, "a.pdf", stack("zanzibar two three"))
    assert str(pair) in kept(forgotten(office, first))
    assert documents(office) == ["three", "three", "two", "zanzibar two"]


def test_a_waiting_retry_does_not_bring_it_back(make_office):
    office = make_office(pages=COLLATE)
    office.drop("a.pdf", stack("zanzibar | two"))
    office.drain()
    office.restart(pages={"collate": False})
    first = office.root / "text" / office.announced[0].output.name
    assert put_back(office.config, [str(first)], review=True) == 0
    forgotten(office, first)
    office.drain()
    assert documents(office) == ["two"]


@pytest.mark.parametrize("old", [False, True], ids=["journal", "first release"])
def test_another_documents_equal_text_file_stays(make_office, old):
    office = make_office(output={"text_file": True})
    office.process(OTHER + b"\n", "other.pdf")
    office.drain()
    if old:
        as_first_release(office)
    others = visible(office)
    path = office.process(OTHER, "a.pdf").path
    assert path.with_suffix(".txt").read_bytes() == (path.parent / "other.txt").read_bytes()
    forgotten(office, path)
    assert visible(office) == others


def test_a_delivery_of_the_first_release_goes_by_its_report(make_office):
    office = make_office(output={"text_file": True})
    office.process(text_pdf("Zanzibar"), "a.pdf")
    path = office.process(text_pdf("Zanzibar", "continued"), "a.pdf").path
    as_first_release(office)
    forgotten(office, path.rename(path.with_name("renamed.pdf")))
    assert visible(office) == []


def test_an_edited_delivery_goes_with_the_words_of_all_its_versions(office):
    path = office.process(PRIVATE).path
    for note in ("quinine", "second note"):
        update(office)
        edit(path, note)
    forgotten(office, path)
    assert (visible(office), traces(office, "zanzibar")) == ([], [])


def test_other_files_under_its_old_names_are_kept_and_named(make_office):
    office = make_office(output={"text_file": True})
    path = office.process(PRIVATE, "a.pdf").path
    moved = path.rename(path.with_name("moved.pdf"))
    path.write_bytes(OTHER)
    path.with_suffix(".txt").write_text("My own notes")
    text = forgotten(office, moved)
    assert visible(office) == ["text/a.pdf", "text/a.txt"]
    assert [name for name in visible(office) if name not in kept(text)] == []


def test_a_strange_file_under_a_deliverys_old_name_goes_alone(office):
    path = office.process(OTHER, "a.pdf").path
    path.rename(path.with_name("moved.pdf"))
    others = visible(office)
    path.write_bytes(PRIVATE)
    assert "Nothing tells what" in forgotten(office, path)
    assert visible(office) == others


@pytest.mark.parametrize("ending", [".json", ".txt"])
def test_a_report_or_a_text_file_stands_for_its_document(make_office, ending):
    office = make_office(output={"text_file": True})
    path = office.process(PRIVATE).path
    forgotten(office, office.root / "inbox/../text" / path.with_suffix(ending).name)
    assert visible(office) == []


def test_a_running_daemon_does_its_part(start_daemon):
    daemon = start_daemon()
    daemon.drop("zanzibar.pdf", PRIVATE)
    eventually((daemon.root / "text/zanzibar.pdf").exists)
    result = scanfold("forget", "zanzibar.pdf", "--yes", "--config", daemon.config)
    assert result.returncode == 0, result.stderr
    assert visible(daemon) == []
    assert b"zanzibar" not in (daemon.root / ".scanfold/status.json").read_bytes()
    daemon.stop()
    assert traces(daemon, "zanzibar") == []


def test_a_copy_that_was_made_between_two_annotations_is_listed(office):
    path = office.process(text_pdf("Letter"), "a.pdf").path
    path.write_bytes(path.read_bytes() + b"%first note\n")
    update(office)
    (copy := path.with_stem("copy")).write_bytes(path.read_bytes())
    update(office)
    path.write_bytes(path.read_bytes() + b"%second note\n")
    assert str(copy) in forgotten(office, path)
