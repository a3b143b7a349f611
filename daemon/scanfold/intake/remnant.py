"""Is an incomplete file the beginning of the one that has its name now?"""

import os
from pathlib import Path

from scanfold.storage import durable

SAMPLES, SAMPLE_BYTES = 256, 48
PATCHED = 0.02  # the share of samples that may differ; two documents can have a font or a logo, and so most, in common


def lives_on(remnant: Path, later: Path) -> bool:
    """Samples are looked for anywhere: a scanner may patch its header, or write the same pages at other offsets."""
    with remnant.open("rb") as old, later.open("rb") as new:
        size = os.fstat(old.fileno()).st_size
        offsets = range(0, size - SAMPLE_BYTES + 1, max(SAMPLE_BYTES, size // SAMPLES))
        samples = {
            at: piece
            for at in offsets
            if not (piece := os.pread(old.fileno(), SAMPLE_BYTES, at)).endswith(b"\0")
        }
        missing = {
            piece
            for at, piece in samples.items()
            if piece != os.pread(new.fileno(), SAMPLE_BYTES, at)
        }
        tail = b""
        for chunk in durable.chunks(new) if missing else ():
            data = tail + chunk
            missing, tail = {piece for piece in missing if piece not in data}, data[-SAMPLE_BYTES:]
    return len(missing) <= PATCHED * len(samples)
