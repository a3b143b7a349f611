"""Each job at the desk, in a real browser. They share a daemon, so each has its own words."""

import http.client
import io
import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.desk.letters import invoice
from tests.desk.serving import (
    COLLEAGUE,
    IS_ROOT,
    LAWYER,
    PAYROLL_CLERK,
    POST_CLERK,
    STRANGER,
    Desk,
    address_in,
    read_as,
)
from tests.support.making import encrypted, opened, signed, text_pdf
from tests.support.program import PATIENCE, eventually, is_alive

pytestmark = pytest.mark.programs("chromium")
as_root = pytest.mark.skipif(not IS_ROOT, reason="needs root, to act as other users")
HOSTILE = "<img src=x onerror=alert(1)>"
WIDE = {"width": 1200, "height": 700}
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def desk():
    with tempfile.TemporaryDirectory() as folder:
        (passwords := Path(folder, "passwords")).write_text("sesame")
        settings = {"output": {"name": "{sender} {number}"}, "pages": {"drop_blank": True}}
        desk = Desk(Path(folder), passwords_file=passwords, **settings)
        try:
            yield desk
        finally:
            processes = psutil.Process(desk.process.pid).children(recursive=True)
            assert desk.stop() == 0
        assert not list((desk.root / "desk").iterdir())
        eventually(lambda: not any(map(is_alive, processes)))
        assert not [entry for entry in desk.events() if entry["level"] == "error"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-quic", "--disable-gpu"]
        )
        yield browser
        browser.close()


class Person:
    """Somebody with a browser, who opens `Open.html` with the rights of a Unix user."""

    def __init__(self, desk, browser, user, scratch):
        self._desk, self._user, self._copy = desk, user, scratch / f"{user}.html"
        self.tab = browser.new_page(viewport=WIDE)
        self.tab.set_default_timeout(PATIENCE * 1000)
        # Thumbnails are most of what a page costs. They are asked for by `get` instead.
        session = self.tab.context.new_cdp_session(self.tab)
        session.send("Network.enable")
        session.send("Network.setBlockedURLs", {"urls": ["*small=1"]})
        self.faults = []
        self.tab.on("pageerror", self.faults.append)

    def open(self, folder=""):
        self._copy.write_text(read_as(self._user, self._desk.open_file(folder)))
        self.tab.goto(self._copy.as_uri(), wait_until="commit")
        self.tab.wait_for_url("http://**/*/", wait_until="domcontentloaded")
        self.base = self.tab.url
        return self

    def go(self, path=""):
        self.tab.goto(self.base + path, wait_until="domcontentloaded")

    def get(self, path):
        return self.tab.request.get(self.base + path)

    def post(self, path, origin=None, **form):
        headers = {"Origin": origin or self.base.rsplit("/", 2)[0]}
        return self.tab.request.post(self.base + path, form=form, headers=headers)

    def card(self, identifier):
        return self.tab.locator(f'.card[data-preview*="{identifier}"]')

    def click(self, name):
        self.tab.get_by_role("button", name=name).first.click()


@pytest.fixture(scope="module")
def people(desk, browser, tmp_path_factory):
    """Each person keeps one browser, since a new one costs more than most tests."""
    known, scratch = {}, tmp_path_factory.mktemp("keys")

    def person(user, folder=""):
        if user not in known:
            known[user] = Person(desk, browser, user, scratch).open(folder)
        return known[user]

    yield person
    assert not [fault for person in known.values() for fault in person.faults]


@pytest.fixture
def clerk(people):
    return people(COLLEAGUE)


def field_of(desk, identifier, name):
    report = json.loads(desk.path_of(identifier).with_suffix(".json").read_text())
    return report["fields"][name]["value"], report["fields"][name]["from"]


def test_the_post_is_confirmed_and_corrected_by_keyboard(desk, clerk):
    guessed, wrong = desk.deliver(
        **{
            "a.pdf": invoice("Linden Couriers", "55018", 96, sure=False),
            "b.pdf": invoice("Alder Tools Ltd", "AT-1", 120),
        }
    )
    clerk.go()
    expect(clerk.card(guessed).locator(".guess input[name=sender]")).to_have_value(
        "Linden Couriers"
    )
    clerk.card(guessed).focus()
    expect(clerk.tab.locator(".preview .place.guess")).to_be_visible()
    clerk.tab.keyboard.press("Enter")
    expect(clerk.card(guessed)).not_to_be_focused()
    expect(clerk.card(guessed).locator("h3")).to_have_text("Linden Couriers 55018.pdf")
    assert field_of(desk, guessed, "sender") == ("Linden Couriers", "person")
    assert field_of(desk, guessed, "total") == ("96.00", "page")

    clerk.card(wrong).focus()
    clerk.tab.keyboard.press("e")
    picture = clerk.tab.locator(f'.preview:not([aria-busy]) .picture:has([src*="{wrong}"])')
    scale = picture.bounding_box()["width"] / 595
    picture.click(position={"x": 70 * scale, "y": 147 * scale})
    expect(clerk.card(wrong).get_by_label("Sender")).to_have_value("Birch & Oak Architects")
    clerk.card(wrong).get_by_label("Sender").fill("株式会社アルダー")
    clerk.card(wrong).get_by_label("Date").fill("soon")
    clerk.tab.keyboard.press("Enter")
    expect(clerk.card(wrong)).to_contain_text("Write a date as in")
    clerk.card(wrong).get_by_label("Date").fill("24.12.2026")
    clerk.tab.keyboard.press("Enter")
    expect(clerk.card(wrong).locator("h3")).to_have_text("株式会社アルダー AT-1.pdf")
    assert field_of(desk, wrong, "date") == ("2026-12-24", "person")


def test_what_needs_a_look_comes_first_and_is_retried_or_marked_done(desk, clerk):
    locked = encrypted(text_pdf("The walrus"), user="later")
    junk, retried = desk.deliver(**{"junk.pdf": b"junk" * 50, "locked.pdf": locked})
    desk.await_note("junk.pdf")
    clerk.go()
    expect(clerk.tab.locator(".list section").first).to_contain_text("neither a PDF")
    clerk.card(junk).press("d")
    expect(clerk.card(junk)).to_contain_text("Marked as done.")
    assert not (desk.root / "to-check/junk.html").exists()
    assert (desk.root / "failed/junk.pdf").exists()

    desk.settings.passwords_file.write_text("later")
    clerk.card(retried).get_by_role("button", name="Read again").click()
    (row,) = eventually(lambda: [r for r in desk.rows_from("locked.pdf") if r.status == "ok"])
    # The daemon knows the password, but those who hold a key may not.
    assert clerk.get(f"document/{row.id}/page/1").headers["content-type"] == "image/svg+xml"


def test_a_hit_opens_at_its_page_with_the_words_marked(desk, clerk):
    pages = ["Terms", f"The mar-\nmalade {HOSTILE} came"]
    data = invoice("Quayside Paper Ltd", "QP-2", 60, "3 March 2026", more=pages)
    (identifier,) = desk.deliver(**{"c.pdf": data})
    clerk.go()
    clerk.tab.keyboard.press("/")
    clerk.tab.keyboard.insert_text("marmalade")
    clerk.tab.keyboard.press("Enter")
    expect(clerk.tab.locator(".snippet mark")).to_have_text("marmalade")
    expect(clerk.tab.locator(".snippet")).to_contain_text(HOSTILE)
    clerk.tab.locator(".found h2 a").click()
    expect(clerk.tab.locator("#page-3 .hit")).to_have_count(2)  # one on each line
    expect(clerk.tab.locator("#page-3 .hit").first).to_be_in_viewport()
    expect(clerk.tab.locator("#page-3 img")).to_have_js_property("naturalWidth", 1300)
    clerk.tab.get_by_label("Total").first.focus()
    expect(clerk.tab.locator("#page-1 .place.current")).to_be_in_viewport()

    answer = clerk.get(f"document/{identifier}/file")
    assert answer.body() == data
    assert answer.headers["content-disposition"].startswith("attachment")
    assert answer.headers["content-security-policy"].startswith("sandbox")
    for query, is_found in {
        "sender=quayside&from=2026-03-01&to=2026-03-31&type=invoice": True,
        "q=marmalade&to=2026-03-02": False,
        "q=marmalade&type=letter": False,
        "q=marmalade&folder=elsewhere": False,
        "q=%22came+marmalade%22": False,
    }.items():
        assert (identifier in clerk.get(f"search?{query}").text()) == is_found


def test_the_second_of_two_people_is_told_and_keeps_what_was_typed(desk, clerk):
    (identifier,) = desk.deliver(**{"d.pdf": invoice("Marsh Lighting Ltd", "ML-3", 240)})
    clerk.go(f"document/{identifier}")
    version = clerk.tab.locator("[name=version]").first.input_value()
    assert clerk.post(f"document/{identifier}/save", version=version, number="ML-30").ok
    clerk.tab.locator("[name=due]").fill("2027-01-20")
    clerk.click("Save")
    expect(clerk.tab.get_by_role("alert")).to_contain_text("Somebody else has just changed")
    clerk.click("Save")
    expect(clerk.tab.locator(".notice")).to_have_text("Saved.")
    assert field_of(desk, identifier, "number") == ("ML-30", "person")
    assert field_of(desk, identifier, "due") == ("2027-01-20", "person")


def test_a_warning_of_a_second_document_shows_its_page_and_leads_to_the_cut(desk, clerk):
    stack = opened(invoice("Ash Roofing Ltd", "AR-11", 480, "2 April 2026"))
    stack.insert_pdf(opened(invoice("Fir Catering Ltd", "FC-12", 84, "6 April 2026")))
    (identifier,) = desk.deliver(**{"p.pdf": stack.tobytes()})
    desk.await_note("Ash Roofing Ltd AR-11.pdf")
    preview = clerk.get(f"document/{identifier}/preview").text()
    assert preview.index("page/2") < preview.index("page/1")
    clerk.go()
    clerk.card(identifier).get_by_role("link", name="Go to the page").click()
    expect(clerk.tab.get_by_role("button", name="Begin a new document here")).to_be_in_viewport()


def edited(person, name):
    """Press a button of an edit, and wait until the edit has been made."""
    with person.tab.expect_navigation():
        person.click(name)
    expect(person.tab.get_by_text("The change has been made.")).to_be_visible()


def test_a_document_is_cut_and_joined_and_its_pages_turned_removed_and_restored(desk, clerk):
    def pages():
        spots = [row.spot for row in desk.rows_from("n.pdf") if row.spot]
        try:
            documents = [opened(Path(desk.root, s.folder, s.name).read_bytes()) for s in spots]
        except FileNotFoundError:
            return None  # the catalogue learns a moment later that a joined document has gone
        return sorted(
            [(page.get_text().strip(), page.rotation) for page in pdf] for pdf in documents
        )

    (identifier,) = desk.deliver(**{"n.pdf": text_pdf("Apple", "", "Berry", "Cherry")})
    clerk.go(f"document/{identifier}")
    edited(clerk, "Bring it back")
    edited(clerk, "Remove the page")
    edited(clerk, "Turn right")
    eventually(lambda: pages() == [[("", 90), ("Berry", 0), ("Cherry", 0)]])
    edited(clerk, "Begin a new document here")
    eventually(lambda: pages() == [[("", 90)], [("Berry", 0), ("Cherry", 0)]])
    clerk.tab.locator(".card h3 a").last.click()
    edited(clerk, "Join")
    eventually(lambda: pages() == [[("", 90), ("Berry", 0), ("Cherry", 0)]])


@as_root
@pytest.mark.programs("setfacl")
def test_the_post_room_hands_a_letter_to_a_department_and_no_longer_sees_it(desk, people):
    (identifier,) = desk.deliver(**{"post/o.pdf": text_pdf("A summons about the lighthouse")})
    room, path = people(POST_CLERK, "post"), f"document/{identifier}"
    room.go(path)
    offered = room.tab.locator("#folder option").all_inner_texts()
    assert "legal" in offered
    assert not {"payroll", "post"} & set(offered)
    version = room.tab.locator("[name=version]").first.input_value()
    assert room.post(f"{path}/edit", version=version, edit="hand", folder="payroll").status == 409
    room.tab.locator("#folder").select_option("legal")
    room.click("Hand over")
    expect(room.tab.locator(".notice")).to_have_text("It has been handed over.")
    lawyer = people(LAWYER, "legal").open("legal")
    eventually(lambda: "summons" in lawyer.get("search?q=lighthouse").text())
    assert "summons" not in room.get("search?q=lighthouse").text()


def test_a_month_of_invoices_has_sums_marks_and_downloads(desk, clerk):
    first = invoice("Holly Print Ltd", "HP-4", 1200, "4 May 2026")
    desk.deliver(**{"e.pdf": first})
    others = {
        "f.pdf": signed(first),
        "g.pdf": invoice("Rowan", "7741", 60, "9 May 2026", sure=False),
    }
    desk.deliver(**others)
    clerk.go("invoices?month=2026-06")
    clerk.tab.get_by_role("link", name="Previous month").first.click()
    expect(clerk.tab.locator(".figure")).to_have_text("1,260.00 EUR")
    expect(clerk.tab.locator(".invoices .warning")).to_have_text(["duplicate", "missing"])
    with clerk.tab.expect_download() as download:
        clerk.tab.get_by_role("link", name="ZIP").click()
    archive = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes()))
    assert len(archive.namelist()) == 5
    assert clerk.get("invoices.csv?month=2026-05").body() == archive.read("invoices.csv")


@as_root
def test_two_departments_stay_apart(desk, people):
    pay, suit, shared = desk.deliver(
        **{
            "payroll/h.pdf": invoice("Trombone Wages Ltd", "TW-5", 600, "1 July 2026"),
            "legal/i.pdf": invoice("Grasshopper Law Ltd", "GL-6", 900, "2 July 2026"),
            "j.pdf": invoice("Pelican Water Ltd", "PW-7", 30, "3 July 2026"),
        }
    )
    assert read_as(STRANGER, desk.open_file()) is None
    assert read_as(LAWYER, desk.open_file("payroll")) is None
    words = {pay: "Trombone", suit: "Grasshopper", shared: "Pelican"}
    lists = ("", "search?q=envelopes+july", "search?from=2026-07-01", "invoices?month=2026-07")

    def visible_to(person):
        pages = [person.get(path).text() for path in (*lists, "invoices.csv?month=2026-07")]
        seen = set()
        for identifier, word in words.items():
            paths = (f"document/{identifier}{end}" for end in ("", "/preview", "/file"))
            answers = [person.get(path).ok for path in paths]
            answers.append(person.get(f"document/{identifier}/page/1?small=1").ok)
            (is_seen,) = {*answers, *(word in page for page in pages)}
            if is_seen:
                seen.add(identifier)
        return seen

    payroll, lawyer = people(PAYROLL_CLERK, "payroll"), people(LAWYER, "legal")
    assert visible_to(payroll) == {pay, shared}
    assert visible_to(lawyer) == {suit, shared}
    assert visible_to(people(COLLEAGUE)) == {shared}
    assert "payroll" not in lawyer.get("search").text()
    assert lawyer.post(f"document/{pay}/save", sender="Mine").status == 404
    desk.path_of(shared).chmod(0o600)
    assert visible_to(lawyer.open()) == {suit}  # and the second key has not displaced the first


@as_root
def test_a_file_saved_over_a_private_one_does_not_show_its_fields(desk, clerk):
    (identifier,) = desk.deliver(**{"k.pdf": invoice("Secret Bidder Ltd", "SB-8", 72)})
    (path := desk.path_of(identifier)).with_suffix(".json").chmod(0o600)
    path.write_bytes(text_pdf("A harmless note"))
    eventually(lambda: [row for row in desk.rows_from("k.pdf") if row.is_edited])
    assert "72.00" not in clerk.get("search?q=harmless").text()


@as_root
def test_a_document_in_a_read_only_folder_is_shown_but_not_changed(desk, clerk):
    (desk.root / "inbox/archive").mkdir(0o750)
    (identifier,) = desk.deliver(**{"archive/l.pdf": invoice("Elm Joinery Ltd", "EJ-9", 48)})
    assert "but not change it" in clerk.get(f"document/{identifier}").text()
    assert clerk.post(f"document/{identifier}/save", sender="Mine").status == 403


def test_nothing_is_told_or_changed_without_the_key_and_our_own_origin(desk, clerk):
    (identifier,) = desk.deliver(**{"m.pdf": invoice("Yew Gardens Ltd", "YG-10", 36)})
    address, base = address_in(desk.open_file().read_text()), urlsplit(clerk.base)
    key, (cookie,) = address.split("=")[1], clerk.tab.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (True, "Lax", base.path)
    assert key not in f"{clerk.base} {cookie} {desk.events()}"

    def status(path, **headers):
        connection = http.client.HTTPConnection(base.netloc, timeout=PATIENCE)
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse()
        text = answer.read().decode() + answer.getheader("Location", "")
        assert answer.status == 200 or not ("Yew" in text or base.path in text)
        assert "default-src 'none'" in answer.getheader("Content-Security-Policy")
        connection.close()
        return answer.status

    with_cookie = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert status(base.path, **with_cookie) == 200
    assert [status(path) for path in ("/", base.path, "/open?key=wrong")] == [403, 403, 303]
    assert status("/other/", **with_cookie) == 403
    assert status(base.path, Host="rebound.example", **with_cookie) == 400
    save = f"document/{identifier}/save"
    assert clerk.post(save, origin="http://127.0.0.1:1", sender="Mine").status == 403
    assert clerk.tab.request.post(clerk.base + save, form={"sender": "Mine"}).status == 403
    assert clerk.get(save).status == 404
    assert clerk.post(save, sender="x" * 40_000).status == 413


def test_it_speaks_the_browsers_language_and_fits_a_phone(desk, clerk):
    (identifier,) = desk.deliver(**{f"{'long-name' * 12}.pdf": text_pdf("One", "Two")})
    answer = clerk.tab.request.get(clerk.base, headers={"Accept-Language": "fr,ja;q=0.9,en;q=0.5"})
    assert "今日の郵便" in answer.text()
    clerk.tab.set_viewport_size({"width": 360, "height": 700})
    for path in ("", "search?q=one", f"document/{identifier}", "invoices"):
        clerk.tab.goto(clerk.base + path)
        assert clerk.tab.evaluate("document.documentElement.scrollWidth") == 360
    clerk.tab.set_viewport_size(WIDE)


def test_its_process_is_started_again_and_the_browser_goes_on(desk, clerk):
    (process,) = (child for child in desk.workers() if "scanfold.desk.main" in child.cmdline())
    process.kill()
    eventually(lambda: desk.events("the desk has ended"))
    assert clerk.tab.request.get(clerk.base + "search", max_retries=2, timeout=PATIENCE * 1000).ok
