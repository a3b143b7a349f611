"""`pages.collate`: which two files become one, and what happens to all others."""

import json
import os
from itertools import count

import pytest

from scanfold.cli.log import show_log
from scanfold.cli.retry import put_back
from scanfold.cli.status import show_status
from scanfold.jobs import pairing
from tests.stack.paper import accounted, all_pages, concerns, deliveries, documents, feed, stack
from tests.support.making import encrypted, opened, signed
from tests.support.office import GIVE_UP, LINGER, SETTLE

FRONTS, BACKS, WHOLE = "one three", "four two", "one two three four"
UNMERGED = {FRONTS: ["not_collated"], BACKS: ["not_collated"]}
PATIENCE = 1800  # the default of pages.collate_seconds


@pytest.fixture
def office(make_office):
    return make_office(profiles={name: {"pages": {"collate": True}} for name in ("in", "other")})


@pytest.mark.parametrize("restarts", [False, True], ids=["in one run", "across a restart"])
@pytest.mark.parametrize("name", ["in/a.pdf", "in/z.pdf"], ids=["two names", "one name"])
def test_fronts_and_backs_become_one_document(office, name, restarts):
    feed(office, "in/z.pdf", FRONTS)
    assert (office.waiting(), documents(office)) == ({"in/z.pdf": "waiting for its backs"}, [])
    if restarts:
        office.restart()
    feed(office, name, BACKS)
    assert concerns(office) == {WHOLE: []}
    office.drain()
    assert accounted(office) == all_pages(2, 2)
    assert set(office.contents("originals").values()) == {stack(FRONTS), stack(BACKS)}
    assert (office.holds("inbox"), office.debris()) == ([], [])


def test_one_name_serves_for_stack_after_stack(office):
    for words in (FRONTS, BACKS, "five seven", "eight six"):
        feed(office, "in/scan.pdf", words)
    office.drain()
    assert concerns(office) == {WHOLE: [], "five six seven eight": []}
    assert (len(office.holds("originals")), office.debris()) == (4, [])


def test_files_that_are_found_together_go_by_their_dates(office):
    for name, words in zip("dcba", (FRONTS, BACKS, "five", "six"), strict=True):
        office.drop(f"in/{name}.pdf", stack(words))
    office.wait(SETTLE)
    assert documents(office) == ["five six", WHOLE]


def test_a_collated_stack_is_split_too(office):
    feed(office, "in/a.pdf", "one | three")
    feed(office, "in/b.pdf", "four _ two")
    assert (documents(office), accounted(office)) == (["one two", "three four"], all_pages(3, 3))


@pytest.mark.parametrize(
    "scans",
    [
        [("a", "one"), ("a", FRONTS), ("b", BACKS)],
        [("a", FRONTS), ("b", "four"), ("b", BACKS)],
        [("a", "one"), ("a", FRONTS), ("a", "four"), ("a", BACKS)],
    ],
    ids=["fronts", "backs", "both under one name"],
)
def test_a_continued_half_takes_the_place_of_its_earlier_version(office, scans):
    for name, words in scans:
        feed(office, f"in/{name}.pdf", words)
    office.drain()
    assert (concerns(office), office.debris()) == ({WHOLE: []}, [])


def test_a_half_that_grows_too_late_is_no_half_of_the_next_stack(office):
    for name, words in [("a", "one"), ("b", "two"), ("b", "two more"), ("c", FRONTS), ("d", BACKS)]:
        feed(office, f"in/{name}.pdf", words)
    assert concerns(office) == {"one two": [], "two more": ["not_collated"], WHOLE: []}


def test_fronts_whose_backs_never_come_are_delivered_for_review(office):
    feed(office, "in/a.pdf", FRONTS)
    office.wait(PATIENCE - 1)
    assert documents(office) == []
    office.wait(2)
    assert concerns(office) == {FRONTS: ["not_collated"]}
    assert "did not come" in deliveries(office)[0].report["review"][0]["message"]


@pytest.mark.parametrize(
    ("apart", "expected"), [(60, [WHOLE]), (PATIENCE + 60, [FRONTS])], ids=["in time", "too late"]
)
def test_after_a_long_stop_the_dates_tell_whether_backs_came_in_time(office, apart, expected):
    feed(office, "in/a.pdf", FRONTS)
    office.restart()
    scanned = (office.inbox / "in/a.pdf").stat().st_mtime + apart
    os.utime(office.drop("in/b.pdf", stack(BACKS)), (scanned, scanned))
    office.now += 2 * PATIENCE
    office.wait(SETTLE)
    assert documents(office) == expected


def test_unequal_counts_are_not_merged_and_the_next_pair_is(office):
    for name, words in zip("abcd", ("x y z", "v w", "one", "two"), strict=True):
        feed(office, f"in/{name}.pdf", words)
    assert concerns(office) == {"x y z": ["not_collated"], "v w": ["not_collated"], "one two": []}
    reasons = [one["message"] for each in deliveries(office) for one in each.report["review"]]
    assert all("3 and 2 pages" in reason for reason in reasons)


def feed_all(office, *scans):
    for words in scans:
        feed(office, f"in/{words}.pdf", words)


def let_pass(office, seconds):
    office.wait(seconds)
    office.server_clock = count(next(office.server_clock) + seconds * 10**9, 10**9)


def in_doubt(office):
    return [words for words, codes in concerns(office).items() if codes == ["collated_in_doubt"]]


@pytest.mark.parametrize("restarts", [False, True], ids=["in one run", "across a restart"])
def test_what_is_merged_after_late_backs_gets_a_look(office, restarts):
    feed_all(office, "a1 a3")
    let_pass(office, PATIENCE + 60)
    if restarts:
        office.restart()
    feed_all(office, "a4 a2", "b1 b3", "b4 b2", "c1 c3")
    assert in_doubt(office) == ["a4 b3 a2 b1", "b4 c3 b2 c1"]


@pytest.mark.parametrize(
    "mishap", [("a1 a3", "a4"), ("a1", "a1 x")], ids=["a double feed", "a jam"]
)
def test_what_is_merged_after_unequal_counts_gets_a_look(office, mishap):
    feed_all(office, *mishap, "a4 a2", "b1 b3")
    assert in_doubt(office) == ["a4 b3 a2 b1"]


def test_a_second_mishap_does_not_end_the_doubt_of_the_first(office):
    feed_all(office, "a1 a3", "a4", "x", "w x y z", "a4 a2", "b1 b3")
    assert in_doubt(office) == ["a4 b3 a2 b1"]


def test_backs_that_came_too_late_while_we_were_stopped_cast_doubt_too(office):
    feed_all(office, "a1 a3")
    office.restart()
    office.now += PATIENCE + 60
    office.server_clock = count(next(office.server_clock) + (PATIENCE + 60) * 10**9, 10**9)
    for words in ("a4 a2", "b1 b3"):
        office.drop(f"in/{words}.pdf", stack(words))
    office.wait(SETTLE)
    assert in_doubt(office) == ["a4 b3 a2 b1"]


@pytest.mark.parametrize("remedy", ["a pause", "a pair of another size"])
def test_the_doubt_after_an_unpaired_half_ends(office, remedy):
    feed_all(office, "a1 a3")
    let_pass(office, PATIENCE + 60)
    if remedy == "a pause":
        let_pass(office, PATIENCE)
    else:
        feed_all(office, "five", "six")
    feed_all(office, FRONTS, BACKS)
    assert concerns(office)[WHOLE] == []


@pytest.mark.parametrize("still_collates", [True, False])
def test_a_retry_does_not_clear_that_doubt(office, still_collates):
    feed_all(office, "a1 a3", "a4", FRONTS, BACKS)
    office.restart(profiles={"in": {"pages": {"collate": still_collates}}})
    assert put_back(office.config, [f"in/{FRONTS}.pdf"], review=True) == 0
    office.announced.clear()
    office.drain()
    assert (len(office.announced), in_doubt(office)) == (1, [WHOLE])


@pytest.mark.parametrize("still_collates", [True, False])
def test_a_retried_half_lacks_its_other_only_while_its_folder_collates(office, still_collates):
    feed_all(office, FRONTS)
    let_pass(office, PATIENCE + 60)
    office.restart(profiles={"in": {"pages": {"collate": still_collates}}})
    assert put_back(office.config, [], review=True) == 0
    office.announced.clear()
    office.drain()
    assert len(office.announced) == 1
    assert concerns(office) == {FRONTS: ["not_collated"] if still_collates else []}


@pytest.mark.parametrize("names", [("scan_9", "scan_10"), ("scan", "scan (1)")], ids=" and ".join)
def test_files_of_one_date_go_by_their_names(office, names):
    slow_to_copy = stack(FRONTS) + b" " * 3_000_000
    for name, data in reversed(list(zip(names, (slow_to_copy, stack(BACKS)), strict=True))):
        os.utime(office.drop(f"in/{name}.pdf", data), (1e9, 1e9))
    office.wait(SETTLE)
    assert concerns(office) == {WHOLE: []}


def test_fronts_that_are_slow_to_upload_stay_the_fronts(office):
    office.drop("in/a.pdf", stack(FRONTS)[:300])
    office.wait(SETTLE)
    feed(office, "in/b.pdf", BACKS)
    office.drop("in/a.pdf", stack(FRONTS)[300:], "ab")
    office.drain()
    assert concerns(office) == {WHOLE: []}


def test_fronts_that_are_saved_again_are_not_their_own_backs(office):
    feed(office, "in/a.pdf", FRONTS)
    again = opened(stack(FRONTS))
    again.set_metadata({"title": "The lease"})
    office.drop("in/a.pdf", again.tobytes())
    office.wait(SETTLE)
    feed(office, "in/b.pdf", BACKS)
    assert concerns(office) == {WHOLE: []}


def test_a_blank_first_front_makes_no_repeat_of_the_second_part(make_office):
    office = make_office(pages={"collate": True, "drop_blank": True, "split_every": 2})
    feed_all(office, "_ three", BACKS)
    assert [one.report["notes"] for one in deliveries(office)] == [[], []]


def test_an_attachment_of_the_backs_is_not_left_behind_in_silence(office):
    backs = opened(stack(BACKS))
    backs.embfile_add("note.txt", b"Call Anna")
    feed_all(office, FRONTS)
    office.drop("in/b.pdf", backs.tobytes())
    office.wait(SETTLE)
    (note,) = deliveries(office)[0].report["notes"]
    assert "attached" in note


def test_status_tells_who_waits_for_what_also_when_stopped(office, capsys):
    feed_all(office, "a1 a3 a5", "a6 a2")
    expected = {
        "in/a1 a3 a5.pdf": "waiting for its backs",
        "in/a6 a2.pdf": "2 of 3 backs; waiting for the rest",
    }
    assert office.waiting() == expected
    office.close()
    capsys.readouterr()
    show_status(office.config, as_json=True)
    shown = json.loads(capsys.readouterr().out)
    assert ({one["name"]: one["why"] for one in shown["waiting"]}, shown["working"]) == (
        expected,
        [],
    )


def test_the_log_of_the_backs_leads_to_their_document(office, capsys):
    feed_all(office, FRONTS, BACKS)
    show_log(office.config, f"in/{BACKS}.pdf", None, as_json=False)
    assert f"-> {deliveries(office)[0].path}" in capsys.readouterr().out


@pytest.mark.parametrize("what", ["owner", "readers"])
def test_files_of_different_people_are_not_merged(office, what):
    feed(office, "in/a.pdf", FRONTS)
    backs = office.drop("in/b.pdf", stack(BACKS))
    if what == "readers":
        backs.chmod(0o600)
    elif os.geteuid() == 0:
        os.chown(backs, 4321, -1)
    else:
        pytest.skip("needs root")
    office.wait(SETTLE)
    assert concerns(office) == UNMERGED


@pytest.mark.parametrize("protected", [signed, encrypted])
def test_signed_and_encrypted_files_are_not_merged(office, protected):
    feed(office, "in/a.pdf", FRONTS)
    office.drop("in/b.pdf", protected(stack(BACKS)))
    office.wait(SETTLE)
    assert concerns(office) == UNMERGED


def test_halves_in_different_folders_are_not_merged(office):
    feed(office, "in/a.pdf", FRONTS)
    feed(office, "in/deeper/b.pdf", BACKS)
    office.wait(PATIENCE + 1)
    assert concerns(office) == UNMERGED


def test_a_half_that_is_moved_out_stops_waiting(office):
    feed(office, "in/a.pdf", FRONTS)
    (office.inbox / "in/a.pdf").rename(office.inbox / "a.pdf")
    office.wait(SETTLE)
    assert (concerns(office), office.holds("text")) == ({FRONTS: []}, ["a.json", "a.pdf"])


def test_a_half_that_is_moved_pairs_where_it_lies_now(office):
    feed(office, "in/a.pdf", FRONTS)
    (office.inbox / "other").mkdir()
    (office.inbox / "in/a.pdf").rename(office.inbox / "other/a.pdf")
    feed(office, "in/b.pdf", "x y")
    feed(office, "other/b.pdf", BACKS)
    assert documents(office) == [WHOLE]
    assert office.waiting()["in/b.pdf"] == "waiting for its backs"


def locked(words):
    return encrypted(stack(words), "unknown")


def spoil(office, name, data):
    office.drop(name, data)
    office.wait(SETTLE)
    office.drain()  # it has left the inbox and our memory


def alone(*documents):
    return {words: ["not_collated"] for words in documents}


@pytest.mark.parametrize(
    "backs", [locked, lambda words: stack(words)[:300]], ids=["locked", "cut short"]
)
def test_backs_that_are_scanned_again_put_the_next_pair_in_doubt(make_office, backs):
    office = make_office(pages={"collate": True, "collate_seconds": 10 * GIVE_UP})
    feed(office, "a.pdf", "x y")
    spoil(office, "b.pdf", backs("v w"))
    feed(office, "c.pdf", "v w")
    feed(office, "d.pdf", FRONTS)
    office.wait(LINGER)
    assert concerns(office) == {**alone("x y"), "v three w one": ["collated_in_doubt"]}
    assert office.holds("failed") == ["b.json", "b.pdf"]


def test_backs_that_failed_are_noticed_however_quickly_they_leave_the_inbox(office, monkeypatch):
    async def after_the_removal(function, *arguments, **keywords):
        if any(arrival.is_delivered for arrival in office.core.store.arrivals):
            await office.core.scheduler.actions.finish()
        return function(*arguments, **keywords)

    monkeypatch.setattr(pairing, "in_thread", after_the_removal)
    feed(office, "in/a.pdf", "x y")
    office.drop("in/b.pdf", stack("v w")[:300])
    office.wait(SETTLE)
    office.wait(GIVE_UP)
    assert concerns(office) == alone("x y")


def test_fronts_that_failed_put_the_next_pair_in_doubt(office):
    spoil(office, "in/a.pdf", locked("x y"))
    office.restart()
    for name, words in zip("bcd", ("v w", FRONTS, BACKS), strict=True):
        feed(office, f"in/{name}.pdf", words)
    office.wait(LINGER)
    assert concerns(office) == {"v three w one": ["collated_in_doubt"]}
    assert "had no other half" in deliveries(office)[0].report["review"][0]["message"]


def test_a_file_that_failed_does_not_stop_collating(office):
    spoil(office, "in/a.pdf", locked("x y"))
    feed(office, "in/b.pdf", FRONTS)
    feed(office, "in/c.pdf", BACKS)
    office.wait(2 * PATIENCE)
    office.server_clock = (date + 2 * PATIENCE * 10**9 for date in office.server_clock)
    feed(office, "in/d.pdf", "k m")
    feed(office, "in/e.pdf", "n l")
    assert concerns(office) == {WHOLE: ["collated_in_doubt"], "k l m n": []}


def test_fronts_that_were_deleted_are_not_merged_with_their_second_scan(office):
    feed(office, "in/a.pdf", "x y")
    (office.inbox / "in/a.pdf").unlink()
    for name, words in zip("bcd", (FRONTS, BACKS, "v w"), strict=True):
        feed(office, f"in/{name}.pdf", words)
    office.wait(LINGER)
    assert concerns(office) == {**alone("x y"), WHOLE: ["collated_in_doubt"]}


def test_fronts_that_were_out_of_sight_for_a_while_are_merged(office):
    feed(office, "in/a.pdf", FRONTS)
    (office.inbox / "in").rename(office.root / "aside")
    office.wait(SETTLE)
    (office.root / "aside").rename(office.inbox / "in")
    feed(office, "in/b.pdf", BACKS)
    assert concerns(office) == {WHOLE: []}


def test_fronts_that_are_deleted_and_written_again_with_more_pages_are_merged(office):
    feed(office, "in/a.pdf", "one")
    (office.inbox / "in/a.pdf").unlink()
    office.wait(SETTLE)
    feed(office, "in/a.pdf", FRONTS)
    feed(office, "in/b.pdf", BACKS)
    assert concerns(office) == {WHOLE: []}


def test_a_pair_of_another_size_puts_the_folder_in_step_again(office):
    feed(office, "in/a.pdf", "x y")
    office.drop("in/b.pdf", locked("v w"))
    office.wait(SETTLE)
    for name, words in zip("cdef", ("five", "six", FRONTS, BACKS), strict=True):
        feed(office, f"in/{name}.pdf", words)
    assert concerns(office) == alone("x y") | {"five six": [], WHOLE: []}


def test_a_pause_puts_the_folder_in_step_again(office):
    spoil(office, "in/a.pdf", locked("x y"))
    office.wait(PATIENCE)
    office.server_clock = count(next(office.server_clock) + 2 * PATIENCE * 10**9, 10**9)
    feed(office, "in/b.pdf", FRONTS)
    feed(office, "in/c.pdf", BACKS)
    assert concerns(office) == {WHOLE: []}


def test_backs_whose_copy_is_damaged_are_taken_again(office):
    def damage(task):
        fronts, *others = sorted(office.core.store.arrivals, key=lambda one: one.order)
        if fronts.pairing:
            office.core.store.arrivals.snapshot(others[0]).write_bytes(b"rot")
            office.workers.before = lambda task: None

    feed(office, "in/a.pdf", FRONTS)
    office.workers.before = damage
    feed(office, "in/b.pdf", BACKS)
    office.wait(SETTLE)
    feed(office, "in/c.pdf", "x y")
    office.drain()
    assert concerns(office) == {**alone(FRONTS), "four y two x": ["collated_in_doubt"]}
    assert office.holds("inbox") == []
