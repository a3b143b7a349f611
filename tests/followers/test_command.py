"""The command after delivery runs at least once for each, whatever comes between."""

import asyncio
import os

import pytest

from scanfold.followers.command import BACK_OFF, SHOWN_AFTER
from scanfold.tools.status import StatusReader
from tests.support.making import text_pdf
from tests.support.program import PATIENCE

FIRST_WAIT, LONGEST_WAIT = BACK_OFF
SCRIPT = """
name=$(basename "$1")
echo "$name $2" >> "$0/calls"
if [ -p "$0/hang-$name" ]; then read -r line < "$0/hang-$name"; fi
if [ -p "$0/free-$name" ]; then echo > "$0/free-$name"; fi
if [ -e "$0/refuse-$name" ]; then seq 1000 >&2; echo "The archive is down" >&2; exit 3; fi
"""


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "calls").touch()
    return {"command": ["sh", "-c", SCRIPT, str(tmp_path), "{file}", "{id}"]}


@pytest.fixture
def office(make_office, settings):
    return make_office(after_delivery=settings)


def calls(office, after=0):
    """Return the name and the id of each call that is made now."""
    record = office.root.parent / "calls"
    record.write_text("")
    office.now += after
    office.follow("calls", in_full=False)
    return [tuple(line.split()) for line in record.read_text().splitlines()]


def deliver(office, name, refused=False):
    if refused:
        (office.root.parent / f"refuse-{name}").touch()
    return office.process(text_pdf(name), name).path


def test_a_delivery_just_before_a_crash_gets_its_call_once(office):
    deliver(office, "a.pdf")
    office.restart()
    assert len(calls(office)) == 1
    office.restart()
    assert calls(office, LONGEST_WAIT) == []


def test_what_was_delivered_before_the_setting_gets_none(office, settings):
    office.restart(after_delivery={})
    deliver(office, "a.pdf")
    office.restart(after_delivery=settings)
    assert calls(office) == []


def test_a_failed_call_is_repeated_ever_later_under_one_id_until_it_works(office, tmp_path):
    deliver(office, "a.pdf", refused=True)
    (first,) = calls(office)
    assert calls(office, FIRST_WAIT) == [first]
    assert calls(office, FIRST_WAIT) == []
    office.restart()
    (tmp_path / "refuse-a.pdf").unlink()
    assert calls(office, FIRST_WAIT) == [first]
    assert calls(office, LONGEST_WAIT) == []


def test_one_that_keeps_failing_shows_in_status_and_holds_up_no_other(office):
    deliver(office, "a.pdf", refused=True)
    deliver(office, "b.pdf")
    assert [name for name, _ in calls(office)] == ["a.pdf", "b.pdf"]
    for _ in range(SHOWN_AFTER - 1):
        assert StatusReader(office.config).read()["failing_calls"] == []
        calls(office, LONGEST_WAIT)
    (shown,) = StatusReader(office.config).read()["failing_calls"]
    assert shown["name"] == "text/a.pdf"


@pytest.fixture
def hanging(office, settings, tmp_path):
    """A pipe on which the call for a.pdf has hung once, and on which it is due to hang again."""
    os.mkfifo(pipe := tmp_path / "hang-a.pdf")
    office.restart(after_delivery=settings | {"timeout_seconds": 0.01})
    deliver(office, "a.pdf")
    calls(office)
    office.restart(after_delivery=settings | {"timeout_seconds": PATIENCE})
    office.now += FIRST_WAIT
    return pipe


async def until_it_hangs(office):
    """Return the task that repeats calls, once the call for a.pdf is under way."""
    record = office.root.parent / "calls"
    record.write_text("")
    task = asyncio.create_task(office.core.followers.calls[0].catch_up(in_full=False))
    while not record.read_text():
        assert not task.done()
        await asyncio.sleep(0.001)
    return task


def test_one_that_keeps_hanging_holds_up_no_other(office, hanging, tmp_path, log):
    (tmp_path / "free-b.pdf").symlink_to(hanging)  # so a.pdf's call can only end after b.pdf's
    log.clear()
    task = office.run(until_it_hangs(office))
    deliver(office, "b.pdf")
    office.run(office.core.followers.calls[1].catch_up(in_full=False))
    office.run(task)
    assert "command failed" not in [entry["event"] for entry in log]
    assert calls(office, LONGEST_WAIT) == []


def test_a_stop_ends_one_that_hangs_and_keeps_it_for_the_next_start(office, hanging):
    task = office.run(until_it_hangs(office))
    task.cancel()
    office.run(asyncio.wait([task]))
    assert not asyncio.all_tasks(task.get_loop())
    hanging.unlink()
    office.restart()
    assert [name for name, _ in calls(office)] == ["a.pdf"]


def test_the_end_of_its_error_output_is_logged(office, log):
    deliver(office, "a.pdf", refused=True)
    calls(office)
    (why,) = (entry["why"] for entry in log if entry["event"] == "command failed")
    assert why.endswith("1000 The archive is down")
    assert len(why) < 1000


def test_a_call_is_dropped_once_another_file_has_the_name(office, log):
    path = deliver(office, "a.pdf", refused=True)
    calls(office)
    path.write_bytes(text_pdf("Somebody else's"))
    assert calls(office, LONGEST_WAIT) == calls(office, LONGEST_WAIT) == []
    assert [entry["event"] for entry in log].count("command dropped") == 1


@pytest.mark.parametrize("has_followed", [False, True])
def test_a_waiting_call_gets_the_new_paths_of_a_moved_file(make_office, tmp_path, has_followed):
    script = f'test -e {tmp_path}/open && cat "$1" "$2" > /dev/null && echo "$1" > {tmp_path}/calls'
    office = make_office(
        after_delivery={"command": ["sh", "-c", script, "sh", "{file}", "{report}"]}
    )
    path = deliver(office, "a.pdf")
    calls(office)
    moved = path.rename(office.root / "processed/Lease.pdf")
    if has_followed:
        office.follow("catalogue")
    (tmp_path / "open").touch()
    assert calls(office, FIRST_WAIT) == [(str(moved),)]


def test_a_clock_that_is_set_back_delays_no_call(office):
    deliver(office, "a.pdf", refused=True)
    calls(office)
    office.calendar_shift = -86400
    assert len(calls(office, FIRST_WAIT)) == 1


def test_a_name_that_was_made_of_a_documents_words_is_not_logged(make_office, log, tmp_path):
    office = make_office(
        after_delivery={"command": ["sh", "-c", 'echo "$0" >&2; exit 1', "{file}"]},
        output={"name": "{sender}/{sender}"},
        senders={"Zanzibar": ["Clinic"]},
    )
    path = office.process(text_pdf("Clinic")).path
    calls(office)
    path.unlink()
    calls(office, FIRST_WAIT)
    assert {"command failed", "command dropped"} <= {entry["event"] for entry in log}
    assert "Zanzibar" not in str(log)


def test_an_outage_of_the_folder_drops_no_call(office):
    deliver(office, "a.pdf")
    with office.outage("text"):
        assert calls(office) == []
    assert len(calls(office, FIRST_WAIT)) == 1
