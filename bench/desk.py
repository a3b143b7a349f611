"""The desk at 100,000 made-up pages: each list, search and picture, and its memory when idle.

Only the desk runs, as the daemon starts it. Give a folder to keep the pages for the next run.
"""

import asyncio
import datetime
import random
import re
import sys
import tempfile
import time
import zlib
from http.cookiejar import CookieJar
from pathlib import Path
from statistics import median
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import img2pdf
import numpy as np
import psutil

from bench.meter import MB
from bench.search import PAGES_A_DOCUMENT, WORDS_A_PAGE, vocabulary
from scanfold.catalogue import database
from scanfold.catalogue import index as indexes
from scanfold.catalogue.row import Row, Spot
from scanfold.config import Config
from scanfold.desk.workers import IDLE_SECONDS
from scanfold.disk.stamps import Stamp
from scanfold.field_values import FieldValue
from scanfold.followers.runner import Runner
from scanfold.service.desk import DeskKeeper
from scanfold.state.journal import Journal
from scanfold.troubles import Troubles
from tests.desk.letters import invoice
from tests.desk.serving import address_in
from tests.support.making import A4, encoded, picture_of, typeset, worn
from tests.support.office import Office
from tests.support.texts import ENGLISH

DOCUMENTS, A_DAY = 100_000 // PAGES_A_DOCUMENT, 30
SHARED_ONE_IN = 1000  # the others lie in a private folder, which the shared key has to skip
RUNS = 5


def build(root, words):
    """Each document has a real report and a small PDF; the last is a scanned A4 page."""
    office = Office(root)
    data = invoice("Quayside Paper Ltd", "QP-1", 418.65, more=["Terms"] * (PAGES_A_DOCUMENT - 1))
    office.process(data).path.unlink()
    office.close()
    model, top = office.announced[0], root / "text"
    for name in ("text", "processed", "failed"):
        (root / name).chmod(0o770)
    (top / "private").mkdir(0o700)
    weights = np.cumsum(1 / np.arange(1, len(words) + 1))  # Zipf's law
    by_rank, dice = np.array(words, dtype=object), np.random.default_rng(1)
    with database.opened(root / ".scanfold") as catalogue:
        for word in sorted(words):
            catalogue.index.sql("INSERT OR IGNORE INTO words VALUES (?)", [word])
        for number in range(DOCUMENTS):
            came = time.time() - (DOCUMENTS - 1 - number) // A_DAY * 86400
            values = {"date": str(datetime.date.fromtimestamp(came)), "number": f"N-{number}"}
            values |= {"sender": words[1000 + number % 300]}
            values |= {"type": "invoice" if number % 3 == 0 else "letter"}
            changes = {name: FieldValue(value=text, from_="page") for name, text in values.items()}
            fields = model.fields.model_copy(update=changes)
            spot = Spot("text", f"{'private/' if number % SHARED_ONE_IN else ''}{number}.pdf")
            is_last = number == DOCUMENTS - 1
            (path := top / spot.name).write_bytes(scanned_page() if is_last else data)
            report = model.model_copy(update={"id": str(number), "fields": fields})
            path.with_suffix(".json").write_text(report.model_dump_json())
            sha256, file_id = f"{number:064x}", Stamp.of(path.stat()).file_id
            row = Row(id=str(number), time=came, sha256=sha256, spot=spot, file_id=file_id)
            row.current_sha256, row.is_searched = sha256, True
            row.fields, row.report_spot = fields, spot.with_suffix(".json")
            catalogue.rows.save(row)
            for page in range(1, PAGES_A_DOCUMENT + 1):
                ranks = np.searchsorted(weights, dice.random(WORDS_A_PAGE) * weights[-1])
                add_page(catalogue.index, row.number, page, " ".join(by_rank[ranks]))
            catalogue.rows.set_indexed(row, sha256)


def add_page(index, document, page, text):
    """Store what `Index.set_pages` would, in a fraction of its time: the words are plain terms."""
    row = document * indexes.PAGES_A_DOCUMENT + page
    index.sql("INSERT INTO pages VALUES (?, ?)", [row, zlib.compress(text.encode(), 1)])
    index.sql("INSERT INTO terms (rowid, text) VALUES (?, ?)", [row, text])


def scanned_page():
    page = worn(picture_of(typeset(f"<p>{ENGLISH}</p>" * 3, A4), dpi=300))
    return img2pdf.convert(encoded(page.convert("RGB"), dpi=300))


def desk_processes():
    (desk,) = psutil.Process().children()
    return [desk, *desk.children()]


def cpu_seconds():
    threads = (
        Path(f"/proc/{process.pid}/task").glob("*/schedstat") for process in desk_processes()
    )
    return sum(int(path.read_text().split()[0]) for paths in threads for path in paths) / 1e9


def measure(root, words):
    month = f"{datetime.date.today() - datetime.timedelta(62):%Y-%m}"
    pages = {
        "today's post": "",
        "a rare word": f"search?q={words[5000]}",
        "a word on every page": f"search?q={words[0]}",
        "three common words": f"search?q={'+'.join(words[5:8])}",
        "one wrong letter": f"search?q={words[300][:-1]}x",
        "a sender and a type": f"search?sender={words[1000]}&type=invoice",
        "a type alone": "search?type=letter",
        "a month's invoices": f"invoices?month={month}",
    }
    pictures = {
        "a document": f"document/{DOCUMENTS - 2}?q={words[0]}",
        "a born-digital page's picture": f"document/{DOCUMENTS - 2}/page/1",
        "a 300 dpi colour scan's picture": f"document/{DOCUMENTS - 1}/page/1",
    }
    for folder, paths in {"private": pages | pictures, "": pages}.items():
        while not (open_file := root / "desk" / folder / "Open.html").exists():
            time.sleep(0.1)
        browser = build_opener(HTTPCookieProcessor(CookieJar()), ProxyHandler({}))
        base = browser.open(address_in(open_file.read_text())).url
        print(f"A key that reads {'all' if folder else f'one in {SHARED_ONE_IN:,}'}:")
        for name, path in paths.items():
            walls, cpus = [], []
            for _ in range(RUNS):
                began, cpu = time.monotonic(), cpu_seconds()
                body = browser.open(base + path).read()
                walls.append(1000 * (time.monotonic() - began))
                cpus.append(1000 * (cpu_seconds() - cpu))
            listed = len(re.findall(rb'<article|<td class="file"', body))
            figures = f"{median(walls):.0f} ms, {median(cpus):.0f} ms of CPU"
            print(f"  {name}: {figures}" + (f", {listed} listed" if listed else ""), flush=True)
    time.sleep(IDLE_SECONDS + 10)
    memory = [process.memory_full_info() for process in desk_processes()]
    resident, own = (sum(getattr(held, kind) for held in memory) / MB for kind in ("rss", "uss"))
    print(f"Idle after use: {resident:.0f} MB resident, {own:.0f} MB of it not shared")


async def serve(root, words):
    config = Config(root=root)
    runner = Runner(config.folder("state"), Journal(config.folder("state")), Troubles(True))
    with tempfile.TemporaryDirectory() as scratch:
        keeper = DeskKeeper(config, Path(scratch), runner)
        keeper.start()
        try:
            await asyncio.to_thread(measure, root, words)
        finally:
            await runner.stop()
            await keeper.stop()


def main():
    words = vocabulary(random.Random(1))
    with tempfile.TemporaryDirectory() as folder:
        root = Path(sys.argv[1] if sys.argv[1:] else folder, "scans").absolute()
        if not root.exists():
            build(root, words)
        asyncio.run(serve(root, words))


if __name__ == "__main__":
    main()
