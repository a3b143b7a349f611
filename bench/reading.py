"""scanfold beside plain OCRmyPDF: words found, pages a minute, CPU and peak memory.

It makes its own pages, or takes folders in which each X.pdf has its transcription X.txt beside
it, in UTF-8.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pymupdf

from bench.meter import measure
from bench.pages import Sample, own_samples
from scanfold import languages
from scanfold.content.ocr.numbers import NUMBER
from tests.support.program import SCANFOLD
from tests.support.seeing import mupdf_text, terms


def samples_in(folder, language):
    scans = [path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".pdf"]
    if absent := [path.name for path in scans if not path.with_suffix(".txt").exists()]:
        sys.exit(f"No transcription lies beside {', '.join(absent)} in {folder}.")
    return [
        Sample(
            folder.name,
            language,
            path.read_bytes(),
            path.with_suffix(".txt").read_text("utf-8-sig"),
        )
        for path in scans
    ]


def score(sample, ours, theirs):
    report, truth = json.loads(ours.with_suffix(".json").read_bytes()), terms(sample.truth)
    counts = Counter(
        pages=len(report["pages"]), review=report["status"] == "review", terms=truth.total()
    )
    counts.update(
        ours=(truth & terms(mupdf_text(ours))).total(),
        theirs=(truth & terms(mupdf_text(theirs))).total(),
    )
    true_numbers = set(NUMBER.findall(sample.truth))
    for page in pymupdf.open(ours):
        listed = [
            pymupdf.Rect(n["box"])
            for n in report["doubtful_numbers"]
            if n["page"] == page.number + 1
        ]
        for word in page.get_text("words"):
            if numbers := set(NUMBER.findall(word[4])):
                box, kind = (
                    pymupdf.Rect(word[:4]) * page.rotation_matrix,
                    "right" if numbers <= true_numbers else "misread",
                )
                counts.update(
                    {
                        kind: 1,
                        f"{kind} listed": any((box.tl + box.br) / 2 in area for area in listed),
                    }
                )
    return counts


def compare(samples, root):
    for name in ("inbox", "theirs"):
        (root / name).mkdir()
    names = [f"{index:04}.{sample.language}.pdf" for index, sample in enumerate(samples)]
    for name, sample in zip(names, samples, strict=True):
        (root / "inbox" / name).write_bytes(sample.pdf)
    peer = measure(sys.executable, "-m", "bench.peer", root / "inbox", root / "theirs")
    own = measure(SCANFOLD, "run", root, "--once")
    groups = {}
    for name, sample in zip(names, samples, strict=True):
        (ours,) = (
            path for folder in ("processed", "text") if (path := root / folder / name).exists()
        )
        groups.setdefault(sample.group, Counter()).update(
            score(sample, ours, root / "theirs" / name)
        )

    print(f"{'':14}pages  recall  OCRmyPDF  review  misread numbers listed  right ones listed")
    for name, n in groups.items():
        recalls = f"{n['ours'] / n['terms']:8.3f}{n['theirs'] / n['terms']:10.3f}"
        listed = (f"{n[kind + ' listed']} of {n[kind]}" for kind in ("misread", "right"))
        print(
            f"{name:14}{n['pages']:5}{recalls}{n['review']:8}{next(listed):>24}{next(listed):>19}"
        )
    pages = sum(counts["pages"] for counts in groups.values())
    print(f"\n{'':14}pages a minute  CPU s a page  peak MB")
    for name, cost in (("scanfold", own), ("OCRmyPDF", peer)):
        print(
            f"{name:14}{60 * pages / cost.wall:14.0f}{cost.cpu / pages:14.2f}{cost.total_mb:9.0f}"
        )
    print(f"scanfold runs at {peer.wall / own.wall:.2f} times the speed of OCRmyPDF")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--language", default="eng", help="what OCRmyPDF is told about them, such as fra+deu"
    )
    options = parser.parse_args()
    samples = [
        sample for folder in options.folders for sample in samples_in(folder, options.language)
    ]
    if options.folders and not samples:
        sys.exit("There is no PDF in these folders.")
    samples = samples or own_samples()
    if absent := {name for sample in samples for name in sample.language.split("+")} - set(
        languages.installed()
    ):
        packages = " ".join(sorted(map(languages.package, absent)))
        sys.exit(f"OCRmyPDF needs: apt install tesseract-ocr {packages}")
    with tempfile.TemporaryDirectory() as root:
        compare(samples, Path(root))


if __name__ == "__main__":
    main()
