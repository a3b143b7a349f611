"""`scanfold find`, and the index behind it."""

import stat
from contextlib import closing, suppress
from datetime import UTC, datetime

import pytest

from scanfold.catalogue import database, forms, query
from scanfold.catalogue.index import PageWords
from scanfold.catalogue.snippet import snippet
from scanfold.errors import ErrorCode, TroubleError, UsageError
from scanfold.state import layout
from scanfold.workers.executor import LostError
from scanfold.workers.follower_tasks import WordsForIndex
from tests.find.commands import found, hits, traces, update
from tests.support.making import encrypted, opened, text_pdf
from tests.support.office import delivered

LETTER = text_pdf("Dear customer", "The marmalade is ready")
TEXT = "Café MÜLLER Stromrechnung 增值税发票 계약서를 warehonse 204518 near or not"
TEXT += " 金额三百元 세금계산셔 杭州云帆科技有限公司"


def index_file(office):
    return database.FILE.path(office.config.folder("state"))


@pytest.fixture
def letter(office):
    path = office.process(LETTER, "post/a.pdf").path
    update(office)
    return path


@pytest.mark.parametrize(
    ("word", "marked", "exact"),
    [
        ("CAFE", "Café", True),
        ("muller", "MÜLLER", True),
        ("税", "税", True),
        ("계약서", "계약서", True),
        ("rechnung", "Stromrechnung", True),
        ("warehouse", "warehonse", False),
        ("增直税发票", "增值税发票", False),
        ("憎值税发票", "增值税发票", False),
        ("세금계산서", "세금계산셔", False),
        ("杭州云凡科技有限公司", "杭州云帆科技有限公司", False),
        ("增直税", None, None),
        ("金额五百元", None, None),
        ("204518", "204518", True),
        ("204519", None, None),
        ("NEAR(", "near", True),
        ('"not*', "not", True),
        ("cafe OR absent", None, None),
        ("text:cafe", None, None),
    ],
)
def test_what_a_word_matches(tmp_path, word, marked, exact):
    with database.opened(tmp_path) as catalogue:
        catalogue.index.set_pages(1, [PageWords.of(TEXT)])
        wanted = forms.wanted(catalogue.index, [word])
        results = list(query.search(catalogue.index, wanted, {1}))
    assert [hit.exact for hit in results] == ([exact] if marked else [])
    if marked:
        assert f"«{marked}»" in snippet(TEXT, wanted)


def test_a_hit_has_its_path_its_page_and_a_snippet(office, letter):
    text = "The «marmalade» is ready"
    report = delivered(letter).report
    assert hits(office, "marmalade") == [
        {"file": str(letter), "page": 2, "snippet": text, "exact": True}
        | {key: report[key] for key in ("id", "fields")}
    ]
    assert stat.S_IMODE(index_file(office).stat().st_mode) == 0o600


def test_a_document_has_to_hold_all_the_words_on_any_of_its_pages(office, letter):
    assert found(office, "customer", "marmalade") == ["text/post/a.pdf"]
    assert found(office, "customer", "absent") == found(office, "*") == []


@pytest.mark.parametrize(("deaths", "is_found"), [(2, True), (3, False)])
def test_only_three_dead_workers_keep_a_document_out_of_the_index(office, deaths, is_found):
    left = [LostError(ErrorCode.WORKER_DIED, None)] * deaths

    def die(task):
        if isinstance(task, WordsForIndex) and left:
            raise left.pop()

    office.process(LETTER, "a.pdf")
    office.workers.before = die
    update(office)
    assert found(office, "marmalade") == ["text/a.pdf"] * is_found


def test_every_page_of_a_long_document_is_indexed(office):
    office.process(text_pdf(*["A page"] * 63, "The marmalade", "The end"))
    update(office)
    assert [hit["page"] for word in ("marmalade", "end") for hit in hits(office, word)] == [64, 65]


def test_a_document_is_found_by_its_present_name(office, letter):
    letter.rename(letter.with_name("Scaffolding June.pdf"))
    update(office)
    assert found(office, "scaffolding", "marmalade") == ["text/post/Scaffolding June.pdf"]
    letter.with_name("Scaffolding June.pdf").rename(letter)
    update(office)
    assert traces(office, "scaffolding") == []


def test_an_annotated_delivery_is_found_by_its_old_and_its_new_words(office, letter):
    document = opened(LETTER)
    document[0].insert_text((72, 400), "Paid in quinces")
    letter.write_bytes(document.tobytes())
    assert found(office, "marmalade") == ["text/post/a.pdf"]
    update(office)
    (hit,) = hits(office, "marmalade", "quinces")
    assert hit["id"] == office.announced[0].id


def test_a_pdf_that_somebody_puts_in_an_output_folder_is_found(office, letter):
    (office.root / "processed/mine.pdf").write_bytes(text_pdf("Gooseberries"))
    update(office)
    assert found(office, "gooseberries") == ["processed/mine.pdf"]


@pytest.mark.parametrize(("password", "is_found"), [("", True), ("sesame", False)])
def test_an_encrypted_file_is_indexed_only_if_anybody_can_open_it(
    make_office, tmp_path, password, is_found
):
    (tmp_path / "passwords").write_text("sesame")
    office = make_office(passwords_file=tmp_path / "passwords")
    source = encrypted(text_pdf("Quartermaster Bank\nInvoice number: RE-20417"), password)
    delivery = office.process(source)
    update(office)
    assert delivery.data == source
    assert bool(found(office, "quartermaster")) == is_found
    assert bool(traces(office, "20417")) == bool(delivery.report["fields"]["number"]) == is_found


def test_an_error_that_is_no_damage_leaves_the_catalogue_as_it_is(office, letter):
    with pytest.raises(TroubleError), database.opened(office.config.folder("state")) as catalogue:
        catalogue.index.sql("SELECT nonsense")
    assert found(office, "marmalade") == ["text/post/a.pdf"]


def test_a_senders_folder_is_not_taken_for_a_profile(make_office):
    settings = {"output": {"name": "{sender}/{name}"}, "senders": {"Payroll": ["marmalade"]}}
    office = make_office(**settings, profiles={"payroll": {"search": {"enabled": False}}})
    office.process(text_pdf("The marmalade is ready"))
    update(office)
    assert found(office, "marmalade") == ["text/Payroll/scan.pdf"]


def test_exact_hits_come_first(office):
    office.process(text_pdf("marmalode marmalode"), "a.pdf")
    office.process(LETTER, "b.pdf")
    update(office)
    assert [hit["exact"] for hit in hits(office, "marmalade")] == [True, False]


def test_a_search_can_be_kept_to_a_folder(office, letter):
    for folder in ("post", "text/post", str(letter.parent)):
        assert found(office, "marmalade", within=folder) == ["text/post/a.pdf"]
    assert found(office, "marmalade", within="pos") == []


def test_since_goes_by_the_last_delivery(office, letter):
    since = datetime.fromtimestamp(office.now + 60, UTC)
    assert found(office, "marmalade", since=since) == []
    office.drain()
    office.process(LETTER, "again.pdf")
    update(office)
    assert "text/again.pdf" in found(office, "marmalade", since=since)


def test_a_moved_delivery_is_followed_at_once(office, letter):
    letter.rename(office.root / "processed/jam.pdf")
    letter.write_bytes(text_pdf("Something else"))
    assert found(office, "marmalade") == ["processed/jam.pdf"]
    update(office)
    assert found(office, "marmalade") == ["processed/jam.pdf"]


def test_a_delivery_that_has_left_is_not_found_and_a_sweep_wipes_its_words(office, letter):
    letter.unlink()
    assert found(office, "marmalade") == []
    assert traces(office, "marmalade") == [index_file(office)]
    update(office)
    assert traces(office, "marmalade") == []


def test_a_daemon_that_has_no_index_yet_is_no_error(office, capsys):
    with closing(layout.Claim(office.config)):
        assert hits(office, "marmalade") == []
    assert "not in the index yet" in capsys.readouterr().err


def test_what_was_delivered_before_the_journal_is_taken_in(office):
    (office.root / "processed/old.pdf").write_bytes(LETTER)
    update(office)
    assert found(office, "marmalade") == ["processed/old.pdf"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: b"rubbish" * 999, lambda data: data[:5000], None],
    ids=["emptied", "overwritten", "cut short", "deleted"],
)
def test_a_damaged_index_is_rebuilt(office, letter, damage):
    path = index_file(office)
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with suppress(TroubleError, UsageError):
        assert hits(office, "marmalade") == []
    update(office)
    assert found(office, "marmalade") == ["text/post/a.pdf"]


@pytest.mark.parametrize("moved", [(), (".pdf",), (".pdf", ".json")], ids=str)
def test_words_from_a_folder_without_search_stay_out_of_the_index(make_office, moved):
    office = make_office(profiles={"payroll": {"search": {"enabled": False}}})
    path = office.process(LETTER, "payroll/a.pdf").path
    for ending in moved:
        path.with_suffix(ending).rename(office.root / f"text/b{ending}")
    update(office)
    assert traces(office, "marmalade") == []


def test_switching_search_off_and_on_for_a_folder_reaches_what_was_moved_from_it(office, letter):
    for ending in (".pdf", ".json"):
        letter.with_suffix(ending).rename(office.root / f"text/b{ending}")
    update(office)
    office.restart(profiles={"post": {"search": {"enabled": False}}})
    update(office)
    assert traces(office, "marmalade") == []
    office.restart(profiles={})
    update(office)
    assert found(office, "marmalade") == ["text/b.pdf"]
