"""Notices of files and of troubles, as a real server on loopback gets them."""

import threading

import pytest

from scanfold.followers import notices, outbox
from scanfold.followers.trouble_notices import LASTING
from scanfold.messages import Trouble
from scanfold.report import ReviewCode
from scanfold.service.followers import REFUSALS_SHOWN_AFTER as SHOWN_AFTER
from scanfold.tools import doctor
from tests.support.making import scan, signed, text_pdf
from tests.support.receiver import receiving

INTERVAL = 900  # the default
FIRST_WAIT, LONGEST_WAIT = outbox.BACK_OFF
FULL = Trouble.CANNOT(doing="deliver", reason="No space left on device")
CLOSED = Trouble.WORKER_DOES_NOT_START()


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


@pytest.fixture
def office(make_office, receiver):
    return make_office(notify={"urls": [receiver.url]})


@pytest.fixture
def sent(office, receiver):
    def sent(after=0, troubles=()):
        receiver.notices.clear()
        office.now += after
        office.troubles.update("test", troubles)
        office.follow("trouble_notices", "notices", in_full=False)
        return list(receiver.notices)

    return sent


def fail(office, name):
    office.process(f"not a document: {name}".encode(), name)


def lines_of(notice):
    *lines, last = notice["message"].splitlines()
    assert last.startswith("Notice ")
    return lines


def test_a_flood_of_failures_is_one_notice_and_one_digest(office, sent, monkeypatch):
    monkeypatch.setattr(notices, "LISTED", 2)
    fail(office, "bad.pdf")
    (first,) = sent()
    assert first["title"] == "scanfold: 1 failed"
    assert f"'failed/bad.pdf': {office.announced[0].error.message}" in first["message"]
    office.process(text_pdf("A letter"))
    for number in range(3):
        fail(office, f"{number}.pdf")
    assert sent() == []
    (digest,) = sent(INTERVAL)
    assert digest["title"] == "scanfold: 3 failed"
    assert "and 1 not named here" in digest["message"]
    assert sent(INTERVAL) == []


def test_a_refused_notice_comes_again_with_its_id_even_after_a_restart(office, receiver, sent):
    fail(office, "bad.pdf")
    receiver.refused.add("/")
    (first,) = sent()
    assert office.journal()[-1].id in first["message"]
    assert sent(FIRST_WAIT / 2) == []
    receiver.refused.clear()
    office.restart()
    assert sent() == [first]
    office.restart()
    assert sent() == []


def test_an_address_that_keeps_refusing_is_shown_and_holds_up_no_other(office, receiver, sent):
    office.restart(notify={"urls": [receiver.url + "down", receiver.url + "up"]})
    receiver.refused.add("/down")
    fail(office, "bad.pdf")
    paths = [notice["path"] for _ in range(SHOWN_AFTER) for notice in sent(LONGEST_WAIT)]
    assert (paths.count("/down"), paths.count("/up")) == (SHOWN_AFTER, 1)
    (complaint,) = office.state().unsent
    assert "entry 1 of notify.urls" in complaint


def test_what_was_delivered_before_the_setting_gets_none(office, receiver, sent):
    office.restart(notify={})
    fail(office, "bad.pdf")
    office.restart(notify={"urls": [receiver.url]})
    assert sent() == []


def test_nor_what_was_delivered_before_an_upgrade(office, sent):
    office.close()
    state = office.config.folder("state")
    for cursor in state.glob("cursor-*"):
        cursor.unlink()
    (state / "review.jsonl").write_text('["processed", "old.pdf", 900, "It is signed."]\n')
    office.restart()
    assert sent() == []


def test_a_restricted_file_is_named_only_to_its_profiles_own_address(office, receiver, sent):
    office.restart(profiles={"legal": {"notify": {"urls": [receiver.url + "lawyer"]}}})
    for folder in ("legal", "payroll"):
        (office.inbox / folder).mkdir(0o700)
    for name in ("legal/suit.pdf", "payroll/smith.pdf", "post/open.pdf"):
        fail(office, name)
    general, lawyer = sent()
    assert (general["title"], lawyer["path"]) == ("scanfold: 2 failed", "/lawyer")
    assert "open.pdf" in general["message"]
    assert not any(word in general["message"] for word in ("smith", "payroll", "suit"))
    assert "suit.pdf" in lawyer["message"]


def test_a_trouble_that_lasts_is_told_once_and_so_is_its_end(sent):
    assert sent(0, [CLOSED]) == sent(LASTING / 2, [FULL]) == []
    (began,) = sent(LASTING, [FULL])
    assert (began["title"], lines_of(began)) == ("scanfold: trouble", [str(FULL)])
    assert sent(1) == sent(1, [FULL]) == sent(INTERVAL, [FULL]) == []
    (ended,) = sent(LASTING)
    assert ended["title"] == "scanfold: trouble over"
    assert sent(INTERVAL) == []


def test_a_refused_digest_delays_no_news_of_a_trouble(office, receiver, sent):
    fail(office, "bad.pdf")
    receiver.refused.add("/")
    for _ in range(SHOWN_AFTER):
        sent(LONGEST_WAIT)
    receiver.refused.clear()
    sent(0, [FULL])
    assert [notice["title"] for notice in sent(LASTING, [FULL])] == ["scanfold: trouble"]


def test_a_trouble_that_ended_while_the_address_was_down_is_still_told(receiver, sent):
    receiver.refused.add("/")
    sent(0, [FULL])
    (refused,) = sent(LASTING, [FULL])
    receiver.refused.clear()
    began, ended = sent(LONGEST_WAIT)
    assert (began, ended["title"]) == (refused, "scanfold: trouble over")


def test_a_service_that_never_answers_has_refused(office, sent, monkeypatch, log):
    over = threading.Event()
    monkeypatch.setattr("apprise.Apprise.notify", lambda *_, **__: over.wait())
    monkeypatch.setattr(outbox, "ANSWER_SECONDS", 0.001)
    fail(office, "bad.pdf")
    sent()
    over.set()
    assert log[-1]["event"] == "notice not sent"


def test_a_japanese_name_stands_in_a_notice_as_it_was_typed(office, sent):
    fail(office, "請求書\u3000山田.pdf")
    (notice,) = sent()
    assert "'failed/請求書\u3000山田.pdf'" in notice["message"]


def test_the_end_of_one_is_told_while_another_lasts(sent):
    sent(0, [FULL, CLOSED])
    sent(LASTING, [FULL, CLOSED])
    (ended,) = sent(LASTING, [CLOSED])
    assert lines_of(ended) == [f"Over: {FULL}", f"Not over: {CLOSED}"]


def test_the_end_is_told_when_a_restart_was_the_cure(office, sent):
    sent(0, [FULL])
    sent(LASTING, [FULL])
    office.restart()
    assert [notice["title"] for notice in sent(LASTING)] == ["scanfold: trouble over"]


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("inbox/payroll/re: a\nSmith (2).pdf", "inbox/..."),
        ("text/Smith", "text/..."),
        ("text", "text"),
    ],
)
def test_a_trouble_names_no_file_and_no_sub_folder(office, sent, path, shown):
    troubles = [Trouble.HANGS(path=office.root / path)]
    sent(0, troubles)
    (notice,) = sent(LASTING, troubles)
    assert lines_of(notice) == [str(Trouble.HANGS(path=office.root / shown))]


def test_a_notice_quotes_no_reason_for_review_since_that_may_hold_amounts(office, sent):
    office.process(signed(scan("Agreed")), "lease.pdf")
    (notice,) = sent()
    assert lines_of(notice) == [f"'processed/lease.pdf': {ReviewCode.SIGNED.summary}"]


def test_a_digest_is_cut_to_what_its_service_takes(office, sent, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 500)
    for number in range(9):
        fail(office, f"{number}.pdf")
    (notice,) = sent()
    *named, rest = lines_of(notice)
    assert 0 < len(notice["message"]) <= 500
    assert rest.startswith(f"and {9 - len(named)} not named here")


def test_a_clock_that_is_set_back_delays_no_notice(office, sent):
    fail(office, "a.pdf")
    sent()
    office.calendar_shift = -86400
    fail(office, "b.pdf")
    assert len(sent(INTERVAL)) == 1


def test_doctor_sends_a_test_notice_and_finds_an_unknown_placeholder(office, receiver, monkeypatch):
    monkeypatch.setattr(doctor, "_one_page", lambda config: iter(()))
    office.restart(after_delivery={"command": ["echo", "{file}", "{flie}", "${HOME}"]})
    findings = list(doctor.findings(lambda: office.config, notify=False))
    assert receiver.notices == []
    assert sum("after_delivery.command has" in finding.message for finding in findings) == 1
    list(doctor.findings(lambda: office.config, notify=True))
    assert [notice["title"] for notice in receiver.notices] == ["scanfold: test"]
