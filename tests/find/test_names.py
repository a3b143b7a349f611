"""`output.name`, the fields in the report, and the note on a repeat."""

import datetime
import json
import re
import unicodedata

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from scanfold.cli.retry import put_back
from scanfold.config import Config
from scanfold.field_values import Fields, FieldValue, Total
from scanfold.naming import name_for
from tests.find.commands import deliver, found, traces, update
from tests.stack.paper import stack
from tests.support.making import encrypted, text_pdf
from tests.support.office import LINGER
from tests.support.program import config_file, scanfold

INVOICE = text_pdf(
    "Quayside Paper Ltd\n\nInvoice number: QP-4471\nInvoice date: 21 December 2026\n\n"
    "Twelve boxes of envelopes\n\nTotal: EUR 418.65"
)
PATTERN = "{date:%Y}/{date} {sender} {number}"
NAMING = {"output": {"name": PATTERN}, "senders": {"Quayside": ["Quayside Paper"]}}
NAME = "2026/2026-12-21 Quayside QP-4471.pdf"
DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)
AWKWARD = ["..", "/", "\\", ".", " ", "CON", "nul.", "~$", "\n", "\u202e", "\udcff", "語" * 90]
WORDS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=9), max_size=5).map("".join)


def fields(**values):
    kinds = {name: Total if name == "total" else FieldValue for name in values}
    made = {
        name: kinds[name].model_construct(value=value, from_="page")
        for name, value in values.items()
    }
    return Fields.model_construct(**made)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(
    st.sampled_from([PATTERN, "{sender}/{number}", "{sender}{number}{total}{name}", "{name}/a"]),
    st.dictionaries(st.sampled_from(["date", "sender", "number", "total"]), WORDS),
    WORDS,
)
@example("{sender}/{number}", {"sender": "..", "number": "COM¹"}, "scan")
def test_a_name_is_always_safe(pattern, values, scanners_name):
    parts = name_for(pattern, fields(**values), scanners_name)
    assert 1 <= len(parts) <= pattern.count("/") + 1
    for part in parts:
        assert 0 < len(part.encode()) <= 255 - len("-9999.json")
        assert part == part.strip(" .")
        assert not set(part) & set('<>:"/\\|?*')
        assert not [char for char in part if unicodedata.category(char).startswith("C")]
        assert not DEVICE.fullmatch(part)


@pytest.mark.parametrize(
    ("values", "name"),
    [
        ({"date": "2026-12-21", "sender": "A", "number": "1/2"}, "2026/2026-12-21 A 1-2"),
        ({"date": "2026-12-21", "number": "7"}, "2026/2026-12-21 scan 7"),
        ({"date": "2026-12-21"}, "2026/2026-12-21 scan"),
        ({"number": "7"}, "scan 7"),
        ({}, "scan"),
    ],
)
def test_the_scanners_name_replaces_the_first_unknown_field(values, name):
    assert "/".join(name_for(PATTERN, fields(**values), "scan")) == name


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("{name} {total}", "scan -238.00"),
        ("{total} {name}", "−238.00 scan"),
        ("{type}/{scanned}", "credit_note/2027-01-05"),
        ("{scanned:%Y/%m}/{name}", "2027/01/scan"),
    ],
)
def test_a_name_can_have_a_negative_total_the_type_and_the_day_of_the_scan(pattern, name):
    known = fields(total="-238.00", type="credit_note")
    assert "/".join(name_for(pattern, known, "scan", scanned=datetime.date(2027, 1, 5))) == name


@pytest.mark.parametrize(
    ("pattern", "given", "name"),
    [
        (PATTERN, "2023-06-27 Alder ladder hire PAID", "2023/2023-06-27 Alder ladder hire PAID"),
        (PATTERN, "2023-06-27 Alder Tools Ltd scan", "2023/2023-06-27 Alder Tools Ltd scan"),
        (PATTERN, "hire ALDER TOOLS LTD", "2023/2023-06-27 Alder Tools Ltd hire"),
        (PATTERN, "Alderney", "2023/2023-06-27 Alder Tools Ltd Alderney"),
        ("{date}_{name}", "2023-06-27", "2023-06-27"),
        ("{date} {name}", "2023-06-27发票", "2023-06-27 发票"),
        ("{date:%Y} {name}", "due 2023-07-01", "2023 due 2023-07-01"),
        ("{sender}/{name}", "Alder Tools Ltd hire", "Alder Tools Ltd/Alder Tools Ltd hire"),
    ],
)
def test_a_name_that_a_person_gave_is_not_doubled(pattern, given, name):
    known = fields(date="2023-06-27", sender="Alder Tools Ltd")
    assert "/".join(name_for(pattern, known, given)) == name


@pytest.mark.parametrize(
    "pattern",
    [
        *("{author}", "{date.year}", "{sender:>9}", "{name} {", "${date}", "date sender", ""),
        *("../{name}", "/{name}", "{name}:b", "{name}.tif"),
        *("{date:YYYY}", "{date:%Y-%M}", "{scanned:%H}", "%Y/{name}"),
    ],
)
def test_a_bad_pattern_is_an_error_at_start(tmp_path, pattern):
    with pytest.raises(ValidationError):
        Config.model_validate({"root": tmp_path, "output": {"name": pattern}})


def test_by_default_the_report_has_the_fields_and_the_name_stays(office):
    delivery = office.process(INVOICE, "SKM 1.pdf")
    fields = delivery.report["fields"]
    values = {name: fields[name]["value"] for name in ("date", "sender", "number", "total")}
    assert delivery.path.name == "SKM 1.pdf"
    assert values == {
        "date": "2026-12-21",
        "sender": "Quayside Paper Ltd",
        "number": "QP-4471",
        "total": "418.65",
    }


def test_a_document_is_filed_below_the_mirrored_folder(make_office):
    office = make_office(**NAMING)
    names = [office.process(INVOICE, f"post/{stem}.pdf").report["output"]["name"] for stem in "ab"]
    assert names == [f"post/{NAME}", f"post/{NAME}".replace(".pdf", "-2.pdf")]


def test_a_file_that_opens_without_a_password_is_named_and_found(make_office):
    office = make_office(**NAMING)
    delivery = office.process(data := encrypted(INVOICE, ""))
    update(office)
    assert (delivery.data, found(office, "envelopes")) == (data, [f"text/{NAME}"])


def test_sender_folders_that_differ_only_in_case_are_one_folder(make_office):
    office = make_office(output={"name": "{sender}/{number}"}, senders=NAMING["senders"])
    (office.root / "text/QUAYSIDE").mkdir()
    assert office.process(INVOICE).report["output"]["name"] == "QUAYSIDE/QP-4471.pdf"


def test_nothing_leaves_an_encrypted_file(make_office, tmp_path):
    (tmp_path / "passwords").write_text("sesame\n")
    (tmp_path / "passwords").chmod(0o600)
    office = make_office(**NAMING, passwords_file=tmp_path / "passwords")
    delivery = office.process(encrypted(INVOICE, "sesame"))
    update(office)
    assert delivery.path == office.root / "text/scan.pdf"
    assert set(delivery.report["fields"].values()) == {None}
    assert traces(office, "Quayside") + traces(office, "envelopes") == []


def test_the_log_has_no_name_that_was_made_of_a_documents_words(make_office, tmp_path):
    office = make_office()
    office.drop("payroll/scan.pdf", INVOICE)
    config = config_file(tmp_path, **NAMING)
    done = scanfold("run", office.root, "--once", "--config", config)
    assert office.holds("text")[-1] == f"payroll/{NAME}"
    assert ("payroll/scan.pdf" in done.stderr, "QP-4471" in done.stderr) == (True, False)


def test_classify_shows_the_fields_and_the_name(tmp_path):
    (tmp_path / "a.pdf").write_bytes(INVOICE)
    config = config_file(tmp_path, **NAMING)
    result = scanfold("classify", tmp_path / "a.pdf", "--fields", "--json", "--config", config)
    line = json.loads(result.stdout)
    assert (line["name"], line["fields"]["sender"]["from"]) == (NAME, "rule")


def test_the_same_bytes_are_delivered_again_with_a_note_that_names_the_first(office):
    assert office.process(INVOICE, "first.pdf").report["notes"] == []
    office.restart()
    for name in ("second.pdf", "third.pdf"):
        (note,) = office.process(INVOICE, name).report["notes"]
        assert "arrived before, as first.pdf" in note


def test_the_note_on_a_repeat_names_no_file_of_a_restricted_folder(office):
    (office.inbox / "payroll").mkdir(0o700)
    office.process(INVOICE, "payroll/dismissal.pdf")
    (note,) = office.process(INVOICE, "open.pdf").report["notes"]
    assert "arrived before" in note
    assert "dismissal" not in note


def test_the_parts_of_a_stack_are_no_repeats_of_each_other(office):
    deliver(office, "a.pdf", stack("one | two"))
    assert "arrived before" not in str([report.notes for report in office.announced])


def test_retry_review_replaces_a_delivery_that_was_named_by_its_fields(make_office):
    office = make_office(**NAMING, pages={"collate": True, "collate_seconds": 60})
    office.drop("post/scan.pdf", INVOICE)
    office.drain()
    assert [report.status for report in office.announced] == ["review"]  # it has no backs
    office.restart(pages={"collate": False})
    assert put_back(office.config, [], review=True) == 0
    assert office.holds("inbox") == ["post/scan.pdf"]
    office.wait(LINGER)
    assert office.announced[-1].status == "ok"
    assert office.contents("text") | office.contents("processed") == {f"post/{NAME}": INVOICE}
