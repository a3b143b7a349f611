import json

import pymupdf
import pytest

from scanfold.passwords import read_passwords
from scanfold.workers import tasks
from tests.support.making import encrypted, opened, scan, text_pdf
from tests.support.office import files_in
from tests.support.seeing import holds_word

SECRET = "Zanzibar account 7731905 is to be closed"


@pytest.fixture
def office(make_office, tmp_path):
    (tmp_path / "passwords").write_text("wrong\nsésame 门\nplain\n")
    return make_office(
        passwords_file=tmp_path / "passwords", output={"text_file": True, "pdfa": True}
    )


@pytest.mark.parametrize(
    ("user", "method"),
    [
        ("", pymupdf.PDF_ENCRYPT_AES_128),
        ("sésame 门", pymupdf.PDF_ENCRYPT_AES_256),
        ("plain", pymupdf.PDF_ENCRYPT_RC4_128),
    ],
)
def test_it_stays_encrypted_with_the_same_passwords(office, user, method):
    source = encrypted(scan(SECRET), user, method=method)
    delivery = office.process(source)
    assert (delivery.report["status"], delivery.report["source"]["encrypted"]) == ("ok", True)
    assert bool(opened(delivery.data).needs_pass) == bool(user)
    for password in (user, "owner secret"):
        before, after = opened(source), opened(delivery.data)
        assert after.authenticate(password) == before.authenticate(password) > 0
        assert after.permissions == before.permissions
        assert SECRET in after[0].get_text()
    assert office.holds("processed") == ["scan.json", "scan.pdf"]
    assert len(delivery.report["notes"]) == 2  # no text file, and no PDF/A


def test_its_words_are_only_ever_in_scratch_space(office, tmp_path, log, monkeypatch):
    from scanfold.content.ocr import numbers

    def leaks(folder):
        contents = ((name, (folder / name).read_bytes()) for name in files_in(folder))
        return [
            name
            for name, data in contents
            if holds_word(data, "Zanzibar") or holds_word(data, "7731905")
        ]

    monkeypatch.setattr(numbers, "is_unsure", lambda word: word.text.isdigit())
    midway = []
    office.workers.before = lambda task: (
        isinstance(task, tasks.Assemble) and midway.extend(leaks(tmp_path))
    )
    report = office.process(encrypted(scan(SECRET), "plain")).report
    assert {name.partition("/")[0] for name in midway} == {"scratch"}
    assert any(name.endswith(".pdf") for name in midway)  # the search sees into a layer's streams
    assert leaks(tmp_path) == files_in(tmp_path / "scratch") == []
    assert [number["readings"] for number in report["doubtful_numbers"]] == [[]]
    assert "Zanzibar" not in json.dumps(log)


def test_a_born_digital_one_passes_byte_for_byte(office):
    delivery = office.process(source := encrypted(text_pdf(SECRET), "plain"))
    assert (delivery.data, office.holds("text")) == (source, ["scan.json", "scan.pdf"])


def test_without_its_password_it_fails_and_says_so(office):
    delivery = office.process(source := encrypted(scan(SECRET), "unknown"))
    assert (delivery.data, delivery.report["error"]["code"]) == (source, "password_required")
    assert "passwords_file" in delivery.report["error"]["message"]


def test_a_passwords_file_from_windows_is_read(tmp_path):
    (tmp_path / "passwords").write_bytes("\ufefffirst\r\n\r\nsecond \r\n#门".encode())
    assert read_passwords(tmp_path / "passwords") == ["first", "second ", "second", "#门"]
