"""What is printed must be what is found: scanfold beside Tesseract, on clean made-up pages.

An item counts only if each of its characters is right. Tesseract is told the language.
"""

import argparse
import random
import string
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from stdnum import iban

from bench.meter import measure
from bench.pages import FONTS, Sample
from tests.support import texts
from tests.support.making import A4, picture_of, scan_of, typeset, worn
from tests.support.program import SCANFOLD
from tests.support.seeing import mupdf_text

ITEMS_A_PAGE = 24
PUNCTUATION = ".,;:"
SENTENCES = (
    "Our records show {} for this order.",
    "Please quote {} when you write to us.",
    "The form that you sent gives {} instead.",
)
SURNAMES = "Müller Løkke Peña Çelik Dvořák Wójcik Åberg Lefèvre Guðrún Gonçalves Szőke Küçük"
ACCENTED = {
    "deu": texts.GERMAN,
    "fra": texts.FRENCH,
    "pol": texts.POLISH,
    "tur": texts.TURKISH,
    "swe": texts.SWEDISH,
}


def digits(chance, count):
    """Runs of one digit are common in real numbers, and are what readers get wrong."""
    runs = (chance.choice(string.digits) * chance.choice((1, 1, 1, 2, 3, 6)) for _ in range(count))
    return "".join(runs)[:count]


def number(chance):
    account = digits(chance, 18)
    return chance.choice(
        [
            f"DE{iban.calc_check_digits(f'DE00{account}')}{account}",
            digits(chance, 8),
            f"{chance.randrange(100, 10**7) / 100:,.2f}",
            f"{chance.randint(1, 28):02}.{chance.randint(1, 12):02}.20{chance.randint(10, 30)}",
        ]
    )


def reference(chance):
    user, host = chance.sample(["accounts", "billing", "goodwood", "mill", "office", "sales"], 2)
    prefix = chance.choice(["INV", "PO", "CN", "RE"])
    return chance.choice([f"{prefix}-{digits(chance, 6)}", f"{user}@{host}.example"])


def sign(chance):
    amount = chance.randint(2, 99)
    return chance.choice([f"§{amount}", f"{amount}m²", f"{amount}½", f"€{amount}", f"£{amount}"])


def surname(chance):
    return chance.choice(SURNAMES.split())


def scanned(paragraphs, seed):
    html = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    css = f"p {{ font-family: {FONTS[seed % len(FONTS)]}; margin: 0 30px 9px }}"
    return scan_of(worn(picture_of(typeset(html, A4, 11, css), 300), seed=seed), dpi=300)


def samples(seed):
    """Yield pages whose `truth` is only the items that are scored."""
    chance = random.Random(seed)
    makers = {"Numbers": number, "References": reference, "Signs": sign, "Names": surname}
    for face in range(len(FONTS)):
        for group, make in makers.items():
            items = [make(chance) for _ in range(ITEMS_A_PAGE)]
            lines = [chance.choice(SENTENCES).format(item) for item in items]
            yield Sample(group, "eng", scanned(lines, seed + face), " ".join(items))
        for language, text in ACCENTED.items():
            items = [word for word in text.split() if not word.isascii()]
            yield Sample("Accents", language, scanned([text], seed + face), " ".join(items))


def items_in(text):
    return Counter(word.strip(PUNCTUATION) for word in text.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    pages = list(samples(parser.parse_args().seed))
    counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in ("inbox", "theirs"):
            (root / name).mkdir()
        names = [f"{index:04}.{page.language}.pdf" for index, page in enumerate(pages)]
        for name, page in zip(names, pages, strict=True):
            (root / "inbox" / name).write_bytes(page.pdf)
        measure(sys.executable, "-m", "bench.peer", root / "inbox", root / "theirs")
        measure(SCANFOLD, "run", root, "--once")
        for name, page in zip(names, pages, strict=True):
            printed = items_in(page.truth)
            counts[page.group]["items"] += printed.total()
            for reader in ("processed", "theirs"):
                found = printed & items_in(mupdf_text(root / reader / name))
                counts[page.group][reader] += found.total()
    print(f"{'':12}items  scanfold  Tesseract")
    for group, n in counts.items():
        ours, theirs = n["processed"] / n["items"], n["theirs"] / n["items"]
        print(f"{group:12}{n['items']:5}{ours:10.3f}{theirs:11.3f}")


if __name__ == "__main__":
    main()
