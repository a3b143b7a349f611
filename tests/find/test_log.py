"""`scanfold log`."""

from datetime import UTC, datetime

from tests.find.commands import history
from tests.support.making import encrypted, text_pdf

LETTER = text_pdf("A letter")


def told(office, *arguments):
    return [(line["event"], line["name"], line["file"]) for line in history(office, *arguments)]


def test_it_tells_what_arrived_and_what_became_of_it(office):
    good = office.process(LETTER, "post/a.pdf").path
    bad = office.process(encrypted(LETTER, "sesame"), "b.pdf").path
    assert told(office) == [
        ("arrived", "post/a.pdf", None),
        ("delivered", "post/a.pdf", str(good)),
        ("arrived", "b.pdf", None),
        ("failed", "b.pdf", str(bad)),
    ]
    assert told(office, "a.pdf") == told(office)[:2]
    assert told(office, "absent.pdf") == []


def test_since_leaves_out_what_was_earlier(office):
    office.process(LETTER, "a.pdf")
    office.drain()
    since = datetime.fromtimestamp(office.now, UTC)
    office.process(text_pdf("Another"), "b.pdf")
    assert {name for _, name, _ in told(office, None, since)} == {"b.pdf"}


def test_a_renamed_delivery_is_followed_and_known_by_its_new_name(office):
    moved = office.process(LETTER, "a.pdf").path.rename(office.root / "processed/mine.pdf")
    assert told(office, str(moved))[-1] == ("delivered", "a.pdf", str(moved))


def test_a_later_delivery_under_the_same_name_is_not_taken_for_the_first(office):
    path = office.process(LETTER, "a.pdf").path
    office.drain()
    path.unlink()
    path.with_suffix(".json").unlink()
    office.process(text_pdf("B letter"), "a.pdf")
    assert [file for event, _, file in told(office) if event == "delivered"] == [None, str(path)]
