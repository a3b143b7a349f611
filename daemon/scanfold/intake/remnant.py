"""Is an incomplete file the beginning of the one that has its name now?"""

import os
from pathlib import Path

from scanfold.storage import durable

SAMPLES, SAMPLE_BYTES = 16, 48


def lives_on(remnant: Path, later: Path) -> bool:
    """Samples are looked for anywhere: a scanner may patch its header, or write the same pages at other offsets."""
    with remnant.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        pieces = (os.pread(file.fileno(), SAMPLE_BYTES, size * index // SAMPLES) for index in range(SAMPLES))
        samples = {piece for piece in pieces if len(piece) == SAMPLE_BYTES and not piece.endswith(bytes(4))}
    missing, tail = set(samples), b""
    with later.open("rb") as file:
        for chunk in durable.chunks(file):
            data = tail + chunk
            missing, tail = {sample for sample in missing if sample not in data}, data[-SAMPLE_BYTES:]
    return 2 * len(missing) <= len(samples)
