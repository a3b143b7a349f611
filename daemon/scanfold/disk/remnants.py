"""Does an unfinished upload live on in a later file? Only its bytes can tell.

Two documents from one template have nearly all their bytes in common, so every byte counts.
"""

from enum import Enum, auto
from pathlib import Path

from scanfold.disk import durable
from scanfold.errors import DamageError

BLOCK = 4096
PLACEHOLDERS = b" 0123456789"  # what a scanner overwrites once it knows a length or a page count
MOST_PATCHED = 64  # bytes; more than that is another document's figures


class Fate(Enum):
    """What has become of an unfinished upload."""

    WENT_ON = auto()  # the later file has all its bytes, leaving aside unwritten zeros
    PATCHED = auto()  # all but a few digits: probably the same upload, but that is not certain
    OVERWRITTEN = auto()


def fate_of(remnant: Path, later: Path) -> Fate:
    """Compare two snapshots. Raises DamageError if one of them is missing."""
    patched = 0
    try:
        with remnant.open("rb") as old, later.open("rb") as new:
            for chunk in durable.chunks(old):
                lost = _lost_bytes(chunk, new.read(len(chunk)))
                patched += len(lost)
                if lost.strip(PLACEHOLDERS) or patched > MOST_PATCHED:
                    return Fate.OVERWRITTEN
    except FileNotFoundError:
        raise DamageError("its snapshot has been deleted") from None
    return Fate.PATCHED if patched else Fate.WENT_ON


def _lost_bytes(old: bytes, new: bytes) -> bytes:
    """Return the written bytes of `old` that `new` lacks, or enough of them to know."""
    lost, new = b"", new.ljust(len(old), b"\0")
    for start in range(0, len(old), BLOCK):
        before, after = old[start : start + BLOCK], new[start : start + BLOCK]
        if before != after and any(before):
            lost += bytes(a for a, b in zip(before, after, strict=True) if a and a != b)
        if len(lost) > MOST_PATCHED:
            break
    return lost
