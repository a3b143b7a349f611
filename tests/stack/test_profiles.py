"""Settings by sub-folder of the inbox."""

import sys
import unicodedata
from types import SimpleNamespace

import pytest

from scanfold.config_file import load
from scanfold.errors import UsageError
from scanfold.service import followers
from scanfold.service.checks import check_settings
from scanfold.tools import doctor
from tests.stack.paper import deliveries, documents, feed, stack
from tests.support.making import encrypted
from tests.support.office import SETTLE
from tests.support.program import config_file

DAY = 86400
SINGLY = {"pages": {"split_every": 1}}


def loaded(folder, **settings):
    return load(config_file(folder, root=folder / "scans", **settings))


def test_the_deepest_profile_wins_key_by_key(tmp_path):
    profiles = {"post/sheets": SINGLY, "post": {"pages": {"drop_blank": True, "split_every": 4}}}
    config = loaded(tmp_path, pages={"separators": ["NEXT"]}, profiles=profiles)
    pages = config.for_path("post/sheets/may/a.pdf").pages
    assert (pages.split_every, pages.drop_blank, pages.separators) == (1, True, ("NEXT",))
    assert [config.profile_of(path) for path in ("post", "poster/a.pdf", "x/post/a.pdf")] == [
        None
    ] * 3


@pytest.mark.parametrize("folder", ["BÜRO", unicodedata.normalize("NFD", "büro")])
def test_a_folder_is_matched_whatever_its_case_or_form(make_office, folder):
    office = make_office(profiles={"Büro": SINGLY})
    feed(office, f"{folder}/a.pdf", "Anna Ben")
    assert [one.report["profile"] for one in deliveries(office)] == ["Büro", "Büro"]
    assert office.process(stack("Cleo Dan")).report["profile"] is None


@pytest.mark.parametrize(("name", "folder"), [("İş", "iş"), ("yazı", "YAZI"), ("1.10", "1.10")])
def test_a_turkish_i_and_a_number_are_matched_as_they_are_typed(tmp_path, name, folder):
    path = tmp_path / "config.yaml"
    path.write_text(f"profiles:\n  {name}: {{pages: {{collate_seconds: 2.50}}}}\n")
    assert load(path).for_path(f"{folder}/a.pdf").pages.collate_seconds == 2.5


def test_a_profile_is_checked_under_those_above_it(tmp_path):
    profiles = {
        "old/print": {"ocr": {"languages": ["frk"]}},
        "old": {"ocr": {"engine": "tesseract"}},
    }
    assert loaded(tmp_path, profiles=profiles).for_path("old/print/a.pdf").ocr.languages == ("frk",)


@pytest.mark.parametrize(
    ("profiles", "message"),
    [
        ({"post": {"pages": {"drop_blanks": True}}}, r"profiles\.post.*did you mean.*drop_blank"),
        ({"post": {"pages": {"split_every": 0}}}, r"profiles\.post.*split_every"),
        ({"post": {"workers": 2}}, r"profiles\.post.*cannot set workers"),
        ({"post": {}, "POST": {}}, "set twice"),
        ({"../post": {}}, "below the inbox"),
        ({"post": {"passwords_file": "absent"}}, r"profiles\.post.*absent"),
    ],
)
def test_a_mistake_is_named_at_start(tmp_path, profiles, message):
    with pytest.raises(UsageError, match=message):
        check_settings(loaded(tmp_path, profiles=profiles))


def test_doctor_shows_what_applies_in_each(tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "_one_page", lambda config: [])
    (tmp_path / "scans/inbox/Post").mkdir(parents=True)
    profiles = {"post": {"pages": {"drop_blank": True}}, "post/sheets": SINGLY}
    config = loaded(tmp_path, profiles=profiles, pages={"separators": ["PatchT"]})
    shown = "\n".join(finding.message for finding in doctor.findings(lambda: config, notify=False))
    assert "In post/ and below: pages.drop_blank: true." in shown
    assert "In post/sheets/ and below: pages.split_every: 1; pages.drop_blank: true." in shown
    assert "no folder post/sheets." in shown
    assert "For PatchT, list PATCHT." in shown
    assert "no folder post." not in shown


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("whole", "singly", ["Anna", "Ben"]), ("singly", "whole", ["Anna Ben"])],
)
def test_a_file_that_is_moved_before_delivery_gets_its_new_profile(make_office, old, new, expected):
    office = make_office(profiles={"singly": SINGLY, "whole": {}})
    path = office.drop(f"{old}/a.pdf", stack("Anna Ben"))
    (office.inbox / new).mkdir()
    office.workers.before = lambda task: path.exists() and path.rename(office.inbox / new / "a.pdf")
    office.wait(SETTLE)
    office.drain()
    assert documents(office) == expected
    assert {(one.path.parent.name, one.report["profile"]) for one in deliveries(office)} == {
        (new, new)
    }


def test_a_profiles_passwords_open_only_its_own_files(make_office, tmp_path):
    (tmp_path / "passwords").write_text("sesame\n")
    office = make_office(profiles={"payroll": {"passwords_file": tmp_path / "passwords"}})
    locked = encrypted(stack("Salaries"), "sesame")
    assert office.process(locked, "payroll/a.pdf").report["status"] == "ok"
    assert office.process(locked, "post/a.pdf").report["status"] == "failed"


def test_originals_are_kept_as_long_as_their_profile_says(make_office):
    kept = {"brief": {"output": {"keep_originals_days": 1}}}
    office = make_office(profiles=kept, **SINGLY)
    for name in ("brief/a.pdf", "a.pdf"):
        feed(office, name, "Anna Ben")
    office.follow("retention")
    office.wait(2 * DAY)
    office.follow("retention")
    assert office.holds("originals") == ["a.pdf"]


def test_the_command_is_the_profiles(make_office, tmp_path):
    script = "import sys; print(sys.argv[2], file=open(sys.argv[1], 'a'))"
    command = [sys.executable, "-c", script, str(tmp_path / "calls"), "{file}"]
    quiet = {"payroll": {"after_delivery": {"command": []}}}
    office = make_office(after_delivery={"command": command}, profiles=quiet)
    office.process(stack("Salaries"), "payroll/a.pdf")
    letter = office.process(stack("Anna"), "post/a.pdf")

    office.follow("calls")
    assert (tmp_path / "calls").read_text() == f"{letter.path}\n"


def test_a_notice_goes_to_the_profiles_addresses_only(make_office, monkeypatch):
    sent = {}

    def sender(url, where):
        class Service(list):
            def notify(self, body, title, **options):
                return sent.setdefault(url, body)

        return Service([SimpleNamespace(body_maxlen=2000)])

    monkeypatch.setattr(followers, "sender", sender)
    profiles = {"payroll": {"notify": {"urls": []}}, "legal": {"notify": {"urls": ["lawyer"]}}}
    office = make_office(notify={"urls": ["everybody"]}, profiles=profiles)
    for folder in ("payroll", "legal", "post"):
        feed(office, f"{folder}/a.pdf", "_")
    office.follow("notices")
    folders = (*profiles, "post")
    named = {url: [name for name in folders if name in body] for url, body in sent.items()}
    assert named == {"everybody": ["post"], "lawyer": ["legal"]}
