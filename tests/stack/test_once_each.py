"""Each part is delivered once: through a crash, as its stack grows, and when it is retried."""

import os
import signal

import pytest

from scanfold.cli.retry import put_back
from scanfold.errors import DocumentError, ErrorCode
from scanfold.workers import tasks
from scanfold.workers.executor import LostError
from tests.stack.paper import accounted, all_pages, concerns, deliveries, documents, feed, stack
from tests.support.faults import faults, in_child
from tests.support.making import encrypted, merged, opened, scan, signed
from tests.support.office import LINGER, SETTLE, Office, delivered


def test_a_kill_between_two_parts_delivers_each_once(office):
    def play():
        office.core.deliverer.on_delivery.append(lambda _: os.kill(os.getpid(), signal.SIGKILL))
        office.wait(SETTLE)

    office.drop("scan.pdf", stack("Anna | Ben | Cleo"))
    assert in_child(office, play)
    assert documents(office) == ["Anna"]
    office.restart()
    office.drain()
    assert (documents(office), accounted(office)) == (["Anna", "Ben", "Cleo"], all_pages(5))
    assert (office.holds("originals"), office.debris()) == (["scan.pdf"], [])


@pytest.mark.parametrize("step", range(10, 150, 23))
def test_a_kill_while_collating_and_splitting_delivers_each_part_once(tmp_path, step):
    office = Office(tmp_path / "scans", pages={"collate": True, "split_every": 2})
    sources = {"a.pdf": stack("one three"), "b.pdf": stack("four two")}
    for name, data in sources.items():
        office.drop(name, data)

    def play():
        with faults(crash_at=step):
            office.drain()

    in_child(office, play)
    office.restart()
    office.drain()
    office.close()
    assert (documents(office), accounted(office)) == (["one two", "three four"], all_pages(2, 2))
    assert (office.contents("originals"), office.holds("inbox")) == (sources, [])


@pytest.mark.parametrize(
    ("batches", "expected", "announced"),
    [
        (["Anna | Ben", "| Cleo"], ["Anna", "Ben", "Cleo"], 3),
        (["Anna | Ben", "Bert", "| Cleo"], ["Anna", "Ben Bert", "Cleo"], 4),
        (["Anna |", "Ben |", "Cleo"], ["Anna", "Ben", "Cleo"], 3),
        (["Anna", "| Ben"], ["Anna", "Ben"], 2),
        (["|", "Anna"], ["Anna"], 2),
    ],
)
def test_a_growing_stack_delivers_only_what_is_new(office, batches, expected, announced):
    words = ""
    for batch in batches:
        words += f" {batch}"
        feed(office, "scan.pdf", words)
    office.drain()
    assert (documents(office), len(office.announced)) == (expected, announced)
    assert accounted(office) == all_pages(len(words.split()))
    assert stack(words) in office.contents("originals").values()


def spoiling(kind):
    def spoil(task):
        if isinstance(task, kind):
            raise DocumentError(ErrorCode.VERIFICATION_FAILED, "It changed.")

    return spoil


def test_a_part_that_fails_goes_to_failed_by_itself(make_office):
    office = make_office(pages={"split_every": 1})
    source = merged(stack("Anna"), scan("Dear Ben"), stack("Cleo"))
    office.workers.before = spoiling(tasks.Assemble)
    office.drop("a.pdf", source)
    office.drain()
    (name,) = office.contents("failed")
    failed = delivered(office.config.folder("failed") / name)
    assert (failed.report["error"]["code"], len(opened(failed.data))) == ("verification_failed", 1)
    assert [page["origin"] for page in failed.report["pages"]] == [{"source": 0, "page": 2}]
    assert (documents(office), office.contents("originals")) == (
        ["Anna", "Cleo"],
        {"a.pdf": source},
    )

    office.workers.before = lambda task: None
    assert put_back(office.config, [], review=False) == 0
    office.drain()
    assert (documents(office), office.holds("failed")) == (["Anna", "Cleo", "Dear Ben"], [])
    assert (accounted(office), office.holds("originals")) == (all_pages(3), ["a.pdf"])


def with_a_failed_part(office):
    source = merged(stack("Anna |"), scan("Dear Ben"), stack("| Cleo"))
    office.workers.before = spoiling(tasks.Assemble)
    office.drop("a.pdf", source)
    office.wait(SETTLE)
    office.workers.before = lambda task: None
    return source


def test_a_part_whose_retry_fails_too_is_still_a_part_at_the_next(office):
    with_a_failed_part(office)
    for before in (spoiling(tasks.Cut), lambda task: None):
        office.drain()
        office.workers.before = before
        assert put_back(office.config, [], review=False) == 0
    office.drain()
    assert (documents(office), office.holds("failed")) == (["Anna", "Cleo", "Dear Ben"], [])
    assert accounted(office) == all_pages(5)


def test_a_failed_part_whose_original_is_gone_is_retried_by_itself(office):
    with_a_failed_part(office)
    office.drain()
    (office.config.folder("originals") / "a.pdf").write_bytes(b"something else")
    assert put_back(office.config, [], review=False) == 0
    office.drain()
    assert (documents(office), office.holds("failed")) == (["Anna", "Cleo", "Dear Ben"], [])


def test_a_stack_with_a_failed_part_grows_without_repeating_the_others(office):
    office.drop("a.pdf", merged(with_a_failed_part(office), stack("| Dora")))
    office.drain()
    assert documents(office) == ["Anna", "Cleo", "Dear Ben", "Dora"]
    assert office.holds("failed") == []


def test_a_stack_with_a_failed_part_is_not_delivered_again_for_a_touch(office):
    with_a_failed_part(office)
    (office.inbox / "a.pdf").touch()
    office.drain()
    assert documents(office) == ["Anna", "Cleo"]


def test_a_stack_that_no_longer_opens_after_a_kill_fails_once(make_office, tmp_path):
    def play():
        office.core.deliverer.on_delivery.append(lambda _: os.kill(os.getpid(), signal.SIGKILL))
        office.wait(SETTLE)

    (tmp_path / "passwords").write_text("sesame")
    office = make_office(passwords_file=tmp_path / "passwords", pages={"split_every": 1})
    office.drop("a.pdf", encrypted(stack("Anna Ben Cleo"), "sesame"))
    assert in_child(office, play)
    (tmp_path / "passwords").write_text("")
    office.restart()
    office.drain()
    assert (office.holds("failed"), office.holds("inbox")) == (["a.json", "a.pdf"], [])


def test_a_stack_that_is_signed_as_it_grows_says_that_its_parts_are_out(office):
    feed(office, "a.pdf", "Anna | Ben")
    office.drop("a.pdf", signed(stack("Anna | Ben | Cleo")))
    office.drain()
    assert concerns(office) == {"Anna | Ben | Cleo": ["not_split"], "Ben": []}


def without_ocr(office, *files):
    """Have files delivered while no page can be read."""

    def die(task):
        if isinstance(task, tasks.Read):
            raise LostError(ErrorCode.WORKER_DIED, None)

    office.workers.before = die
    for name, data in files:
        office.drop(name, data)
        office.wait(SETTLE)
    office.workers.before = lambda task: None
    office.announced.clear()


def retry(office):
    assert put_back(office.config, [], review=True) == 0
    office.wait(SETTLE)


@pytest.mark.parametrize("later", [0, LINGER], ids=["while it lingers", "after it left"])
def test_retry_redoes_the_doubtful_part_only(office, later):
    without_ocr(office, ("a.pdf", merged(stack("Anna |"), scan("Dear Ben"), stack("| Cleo"))))
    office.wait(later)
    names = [one.path for one in deliveries(office)]
    retry(office)
    office.drain()
    assert concerns(office) == {"Anna": [], "Dear Ben": [], "Cleo": []}
    assert (len(office.announced), accounted(office)) == (1, all_pages(5))
    assert [one.path for one in deliveries(office)] == names


def test_a_retried_part_keeps_its_source_and_its_original(make_office):
    office = make_office(pages={"split_every": 1})
    without_ocr(office, ("a.pdf", merged(scan("Dear Anna"), scan("Dear Ben"))))
    office.wait(LINGER)
    retry(office)
    sources = [one.report["source"] for one in deliveries(office)]
    assert [(one["name"], one["original"]) for one in sources] == [("a.pdf", "a.pdf")] * 2
    assert office.holds("originals") == ["a.pdf"]


def test_a_stack_that_grows_after_a_retry_delivers_only_what_is_new(office):
    first = merged(scan("Dear Anna"), stack("| Ben | Cleo"))
    without_ocr(office, ("a.pdf", first))
    retry(office)
    office.drop("a.pdf", merged(first, stack("| Dora")))
    office.drain()
    assert documents(office) == ["Ben", "Cleo", "Dear Anna", "Dora"]


def test_a_retried_part_that_then_grows_gives_way(office):
    first = merged(stack("Anna |"), scan("Dear Ben"))
    without_ocr(office, ("a.pdf", first))
    retry(office)
    office.drop("a.pdf", merged(first, stack("Bert")))
    office.drain()
    assert documents(office) == ["Anna", "Dear Ben Bert"]


def test_a_part_that_cannot_be_cut_again_is_not_replaced_by_its_stack(office):
    without_ocr(office, ("a.pdf", merged(stack("Anna |"), scan("Dear Ben"))))
    before = concerns(office)
    office.workers.before = spoiling(tasks.Cut)
    retry(office)
    assert (concerns(office), len(office.contents("failed"))) == (before, 1)


def test_a_retry_of_the_only_part_keeps_what_is_attached(make_office):
    office = make_office(pages={"drop_blank": True})
    invoice = opened(merged(scan("Dear Anna"), stack("_")))
    invoice.embfile_add("note.txt", b"Call Anna")
    without_ocr(office, ("a.pdf", invoice.tobytes()))
    retry(office)
    (delivery,) = deliveries(office)
    assert (delivery.concerns, opened(delivery.data).embfile_names()) == ([], ["note.txt"])


def two_doubtful_parts(make_office):
    office = make_office(pages={"collate": True, "split_every": 2})
    fronts = merged(scan("Dear Anna"), scan("Dear Ben"), stack("Cleo"))
    without_ocr(office, ("a.pdf", fronts), ("b.pdf", stack("six four two")))
    return office


@pytest.mark.parametrize("later", [0, LINGER], ids=["while they linger", "after they left"])
def test_retry_redoes_collated_parts(make_office, later):
    office = two_doubtful_parts(make_office)
    office.wait(later)
    retry(office)
    assert concerns(office) == {"Dear Anna two": [], "Dear Ben four": [], "Cleo six": []}
    office.drain()
    assert (len(office.announced), accounted(office)) == (2, all_pages(3, 3))
    assert (office.holds("inbox"), office.debris()) == ([], [])


def test_two_retried_parts_do_not_take_one_name_in_the_inbox(make_office):
    office = make_office(pages={"split_every": 1})
    without_ocr(office, ("a.pdf", scan("Dear Anna", "Dear Ben")))
    office.wait(LINGER)
    feed(office, "a.pdf", "Cleo")
    retry(office)
    assert concerns(office) == {"Dear Anna": [], "Dear Ben": [], "Cleo": []}


def test_a_lone_half_of_a_retry_does_not_replace_the_collated_document(make_office):
    office = make_office(pages={"collate": True})
    without_ocr(office, ("a.pdf", scan("Dear Anna")), ("b.pdf", stack("two")))
    office.wait(LINGER)
    assert put_back(office.config, [], review=True) == 0
    next(path for path in office.inbox.iterdir() if path.read_bytes() == stack("two")).unlink()
    for _ in range(2):
        office.drain()
    assert concerns(office) == {"_ two": ["page_failed"], "Dear Anna": ["not_collated"]}


def test_retry_does_not_pass_off_a_lone_half_as_whole(make_office):
    office = make_office(pages={"collate": True, "collate_seconds": 1})
    office.drop("a.pdf", scan("Dear Anna"))
    office.drain()
    retry(office)
    assert len(office.announced) == 2
    assert concerns(office) == {"Dear Anna": ["not_collated"]}
    assert "did not come" in deliveries(office)[0].report["review"][0]["message"]
