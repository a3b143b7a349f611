"""Any setting can come from the environment."""

import pytest

from scanfold.config_file import load, unknown_variables
from scanfold.errors import UsageError
from tests.support.program import config_file


def test_a_variable_overrules_one_key_and_leaves_the_rest_of_its_section(tmp_path, monkeypatch):
    monkeypatch.setenv("SCANFOLD_INTAKE__SETTLE_SECONDS", "7")
    intake = load(config_file(tmp_path, intake={"settle_seconds": 1, "linger_seconds": 2})).intake
    assert (intake.settle_seconds, intake.linger_seconds) == (7, 2)


def test_lists_and_profiles_need_no_file(monkeypatch):
    monkeypatch.setenv("SCANFOLD_AFTER_DELIVERY__COMMAND", '["echo", "{file}"]')
    monkeypatch.setenv("SCANFOLD_PROFILES__POST__PAGES__DROP_BLANK", "true")
    monkeypatch.setenv("SCANFOLD_PROFILES__POST__PAGES__SEPARATORS", '["PATCHT"]')
    config = load()
    assert config.after_delivery.command == ("echo", "{file}")
    pages = config.for_path("Post/a.pdf").pages
    assert (pages.drop_blank, pages.separators) == (True, ("PATCHT",))


def test_what_the_command_is_given_is_no_setting(monkeypatch):
    expected = load()
    monkeypatch.setenv("SCANFOLD_FILE", "/srv/scans/text/a.pdf")
    monkeypatch.setenv("SCANFOLD_STATUS", "ok")
    assert (load(), unknown_variables()) == (expected, [])


def test_a_variable_for_the_users_own_command_stops_nothing(monkeypatch):
    monkeypatch.setenv("SCANFOLD_ARCHIVE_TOKEN", "secret")
    assert (load().workers, unknown_variables()) == (None, ["SCANFOLD_ARCHIVE_TOKEN"])


def test_an_empty_variable_sets_nothing(monkeypatch):
    monkeypatch.setenv("SCANFOLD_WORKERS", "")
    assert load().workers is None


def test_languages_may_be_written_as_in_the_file(monkeypatch):
    monkeypatch.setenv("SCANFOLD_OCR__LANGUAGES", "deu+eng")
    assert load().ocr.languages == ("deu", "eng")


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("INTAKE__SETTLE_SECONDS", "soon", "intake.settle_seconds"),
        ("INTAKE__SETLE_SECONDS", "1", "did you mean intake.settle_seconds"),
        ("INTAK__SETTLE_SECONDS", "1", "Did you mean SCANFOLD_INTAKE__SETTLE_SECONDS"),
        ("INTAKE_SETTLE_SECONDS", "1", "Did you mean SCANFOLD_INTAKE__SETTLE_SECONDS"),
        ("PROFILE__POST__OWN_NAMES", "a", "Did you mean SCANFOLD_PROFILES__POST__OWN_NAMES"),
        ("COLOUR__DEPTH", "1", "SCANFOLD_COLOUR__DEPTH is not a setting"),
        ("WORKERS__MOST", "1", "SCANFOLD_WORKERS__MOST is not a setting"),
        ("OWN_NAMES", '["Acme"', "JSON"),
        ("NOTIFY__URLS", "json://user:secret@example.org", "list"),
        ("PROFILES__POST__WORKERS", "2", "cannot set workers"),
    ],
)
def test_a_mistake_is_laid_at_the_environments_door(monkeypatch, name, value, said):
    monkeypatch.setenv(f"SCANFOLD_{name}", value)
    with pytest.raises(UsageError, match=f"(?i)^the environment.*{said}") as caught:
        load()
    assert "secret" not in str(caught.value)
