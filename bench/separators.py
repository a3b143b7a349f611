"""What does looking for separators add to the CPU time of a scan's whole way?

The scans are made up, or are the PDFs in the folders that are named.
"""

import argparse
import tempfile
import time
from pathlib import Path

from bench.meter import measure
from bench.pages import own_samples
from scanfold.content.pdf.render import forget_decoded
from scanfold.content.separators.separators import sheet_of
from tests.support.making import opened
from tests.support.program import SCANFOLD

SETTINGS = (["SCANFOLD"], ["SCANFOLD", "PATCHT"])


def without_separators(scans):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "inbox").mkdir()
        for number, scan in enumerate(scans):
            (root / "inbox" / f"{number}.pdf").write_bytes(scan)
        (root / "config.yaml").write_text(f"root: {root}\npages: {{separators: []}}\n")
        return measure(SCANFOLD, "run", "--once", "--config", root / "config.yaml").cpu


def looking_for(separators, pages):
    began = time.process_time()
    for page in pages:
        sheet_of(page, separators)
        forget_decoded()
    return time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    files = [
        file for folder in parser.parse_args().folders for file in sorted(folder.glob("*.pdf"))
    ]
    scans = [file.read_bytes() for file in files] or [sample.pdf for sample in own_samples()]
    pages = [page for scan in scans for page in opened(scan)]
    whole = without_separators(scans)
    print(f"{len(pages)} pages, with no separators: {1000 * whole / len(pages):.0f} ms a page")
    for separators in SETTINGS:
        added = looking_for(separators, pages)
        print(f"{', '.join(separators)}: {1000 * added / len(pages):.0f} ms, {added / whole:.1%}")


if __name__ == "__main__":
    main()
