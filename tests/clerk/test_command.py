"""The command after delivery runs at least once for each, whatever comes between."""

import pytest

from scanfold.cli.status import StatusReader
from scanfold.service.calls import SHOWN_AFTER
from scanfold.service.hook import FIRST_WAIT, LONGEST_WAIT
from tests.support.making import text_pdf

SCRIPT = """
name=$(basename "$1")
echo "$name $2" >> "$0/calls"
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
    office.run(office.core.hook.catch_up())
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


def test_an_outage_of_the_folder_drops_no_call(office):
    deliver(office, "a.pdf")
    with office.outage("text"):
        assert calls(office) == []
    assert len(calls(office, FIRST_WAIT)) == 1
