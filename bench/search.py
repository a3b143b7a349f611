"""`scanfold find` as a whole command, on indexes of 10,000 and of 100,000 made-up pages."""

import random
import subprocess
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from statistics import median

from bench.meter import MB
from scanfold.catalogue import database
from scanfold.catalogue.index import PageWords
from scanfold.catalogue.row import Row, Spot
from scanfold.config import Config
from scanfold.disk.stamps import Stamp
from scanfold.state import layout
from tests.support.program import SCANFOLD

PAGES_A_DOCUMENT, WORDS_A_PAGE, VOCABULARY = 4, 250, 200_000
SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeiou"]
RUNS = 3


def build(root, pages, words, chance):
    """Words are as common as Zipf's law has it. The files are stand-ins, as `find` opens none."""
    config = Config(root=root)
    layout.prepare(config)
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    with database.opened(config.folder("state")) as catalogue:
        for number in range(pages // PAGES_A_DOCUMENT):
            path = config.folder("text") / f"{number}.pdf"
            path.touch()
            texts = [
                " ".join(chance.choices(words, cum_weights=weights, k=WORDS_A_PAGE))
                for _ in range(PAGES_A_DOCUMENT)
            ]
            sha256 = f"{number:064x}"
            row = Row(
                id=str(number),
                time=time.time(),
                sha256=sha256,
                current_sha256=sha256,
                spot=Spot("text", path.name),
                file_id=Stamp.of(path.stat()).file_id,
                is_searched=True,
            )
            catalogue.rows.save(row)
            catalogue.index.set_name(row.number, path.stem)
            catalogue.index.set_pages(row.number, map(PageWords.of, texts))
            catalogue.rows.set_indexed(row, sha256)
    return database.FILE.path(config.folder("state")).stat().st_size


def timed(command):
    began = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - began


def vocabulary(chance):
    made = ("".join(chance.choices(SYLLABLES, k=chance.randint(3, 5))) for _ in range(VOCABULARY))
    return list(dict.fromkeys(made))


def main():
    chance = random.Random(1)
    words = vocabulary(chance)
    queries = {
        "a rare word": [words[5000]],
        "a word on every page": [words[0]],
        "three common words": words[5:8],
        "one wrong letter": [words[300][:-1] + "x"],
    }
    for pages in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            size = build(Path(folder), pages, words, chance)
            print(f"{pages:,} pages: {size / MB:.0f} MB")
            for name, query in queries.items():
                command = SCANFOLD, "find", "--root", folder, *query
                seconds = median(timed(command) for _ in range(RUNS))
                print(f"  {name}: {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    main()
