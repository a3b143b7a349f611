"""Plain OCRmyPDF at its quickest: the right language, no PDF/A, and one warm process a core.

python -m bench.peer INBOX OUT, where each file in INBOX is named NUMBER.LANGUAGE.EXTENSION.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import ocrmypdf


def convert(scan):
    output, language = Path(sys.argv[2], scan.stem + ".pdf"), scan.name.split(".")[1]
    quick = {"output_type": "pdf", "optimize": 0, "jobs": 1, "progress_bar": False}
    ocrmypdf.ocr(scan, output, language=language.split("+"), skip_text=True, **quick)


if __name__ == "__main__":
    os.environ["OMP_THREAD_LIMIT"] = "1"
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(convert, sorted(Path(sys.argv[1]).iterdir())))
