"""What `status --check` goes by: down, stuck or in trouble."""

import time
from contextlib import closing

import pytest

from scanfold.cli.status import show_status
from scanfold.state import status as state
from scanfold.state.layout import Claim


@pytest.fixture
def running(office):
    state.save(office.config.folder("state"), state.State())
    with closing(Claim(office.config)):
        yield office.config


def test_a_daemon_that_is_down_is_not_well(office):
    assert not show_status(office.config, as_json=False)


def test_a_failed_file_is_no_trouble_but_a_full_disk_is(office, running):
    office.process(b"not a document")
    assert show_status(running, as_json=False)
    state.save(running.folder("state"), state.State(troubles=["The disk is full."]))
    assert not show_status(running, as_json=False)


def test_a_daemon_is_stuck_while_its_pulse_stands_still(running, monkeypatch, capsys):
    beating = state.Pulse(running.folder("state"))
    beating.beat()
    assert show_status(running, as_json=False)
    later = time.time() + state.STUCK_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not show_status(running, as_json=False)
    assert "stuck" in capsys.readouterr().out
    beating.beat()
    assert show_status(running, as_json=False)


def test_status_tells_queued_files_from_those_in_work_and_shows_the_disk(running, capsys):
    working = [state.Working(name=name, step="waiting") for name in ("a.pdf", "b.pdf", "c.pdf")]
    now = state.State(working=working, working_count=3, queued_count=2)
    state.save(running.folder("state"), now)
    show_status(running, as_json=False)
    printed = capsys.readouterr().out
    assert "In work: 1\n  a.pdf: waiting\nQueued: 2\n  b.pdf" in printed
    assert "GB free for" in printed
