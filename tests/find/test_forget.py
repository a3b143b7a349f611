"""`scanfold forget`: all of the document goes, and nothing else does."""

import asyncio
import json
import shutil

import pytest

from scanfold.cli.forget import RETURNING, forget
from scanfold.cli.retry import put_back
from scanfold.errors import UsageError
from scanfold.service import status as state
from scanfold.steps.work import CONVERTED
from scanfold.tools.forget.requests import Request
from scanfold.tools.local_runner import LocalRunner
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
from tests.support.making import encrypted, opened, scan, text_pdf
from tests.support.office import SETTLE, files_in, sha256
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


@pytest.fixture
def without_processes(office, monkeypatch, tmp_path_factory):
    def run_locally(config, work):
        runner = LocalRunner(config, office.workers, tmp_path_factory.mktemp("scratch"))
        return asyncio.run(work(runner))

    monkeypatch.setitem(forget.__globals__, "run_locally", run_locally)


def as_first_release(office):
    """It had no journal, and its reports lacked what came later."""
    office.drain()
    (office.config.folder("state") / "journal.jsonl").unlink()
    for path in office.root.glob("[!.]*/*.json"):
        report = json.loads(path.read_bytes())
        for key in ("profile", "other_sources", "removed", "fields"):
            del report[key]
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


def test_a_failed_file_goes_with_its_page_in_to_check(office):
    path = office.process(encrypted(PRIVATE, "sesame"), "zanzibar.pdf").path
    office.run(office.core.keep_to_check())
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
    Request(documents=[], sources=[sha256(data)]).leave(office.config.folder("state"))
    office.run(office.core.forget())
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


@pytest.mark.parametrize("stage", ["unseen", "copied", "planned"])
def test_a_continuation_that_is_not_out_yet_goes_too(office, without_processes, stage):
    path = office.process(stack("zanzibar"), "a.pdf").path
    drop_until(office, stage, "a.pdf", stack("zanzibar continued"))
    forgotten(office, path)
    office.drain()
    assert (visible(office), office.debris()) == ([], [])


@pytest.mark.parametrize("later", ["two three", "zanzibar | two three"])
def test_other_documents_under_its_name_in_the_inbox_are_delivered(
    office, without_processes, later
):
    path = office.process(first := stack("zanzibar"), "a.pdf").path
    office.drop("a.pdf", stack(later))
    forgotten(office, path)
    office.drain()
    assert documents(office) == ["two three"]
    assert first not in office.contents("originals").values()


@pytest.mark.parametrize("cut", [None, 400], ids=["with another document", "half written"])
def test_a_continuation_that_has_to_stay_is_named(office, without_processes, cut):
    path = office.process(stack("zanzibar"), "a.pdf").path
    later = office.drop("a.pdf", stack("zanzibar continued | two")[:cut])
    assert f"{RETURNING}\n  {later}" in forgotten(office, path, code=1)
    assert later.exists()


def test_what_is_delivered_while_the_user_is_asked_goes_too(office, without_processes, monkeypatch):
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
    office.run(office.core.hook.catch_up())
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
