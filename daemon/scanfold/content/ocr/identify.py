"""Which language a text is in, by py3langid."""

import lzma
import mmap
import shutil
from functools import cache
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from scanfold.languages import ISO_CODES, SCRIPT_OF

ENGLISH_WORDS = frozenset({"the", "of", "and", "that", "with", "this", "you", "your", "to", "or"})
PLAINLY_ENGLISH = 0.1  # of the words; no other language has such a share of those
SURE = 0.8  # the probability that a language needs among those of its script


@cache
def _model() -> tuple[Any, mmap.mmap]:
    """Load py3langid's model for our languages, and return it with its mapped table of states.

    That table has 39 MB, of which a page needs little, so it stays in a file. Loading takes half a
    second, so it waits for a page that is plainly not English.
    """
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    with TemporaryFile() as unpacked, TemporaryFile() as table:
        with lzma.open(MODEL_DIR / MODEL_FILE) as packed:
            shutil.copyfileobj(packed, unpacked)
        unpacked.seek(0)
        with np.load(unpacked) as arrays, arrays.zip.open("nextmove.npy") as stored:
            np.lib.format.read_magic(stored)
            *_, kind = np.lib.format.read_array_header_1_0(stored)
            shutil.copyfileobj(stored, table)
            table.flush()
            mapped = mmap.mmap(table.fileno(), 0, access=mmap.ACCESS_READ)
            ours = np.isin(arrays["classes"], list(ISO_CODES.values()))
            identifier = LanguageIdentifier(
                arrays["ptc"][:, ours],
                arrays["pc"][ours],
                arrays["classes"][ours].tolist(),
                np.frombuffer(mapped, kind).data,
                arrays["out_feat"].data,
                norm_probs=True,
                tk_row=arrays["nextmove_row"].data,
            )
    return identifier, mapped


def language_of(text: str, script: str) -> str | None:
    """Return Tesseract's code for a text's language, or None if that is not clear."""
    words = text.lower().split()
    if sum(word in ENGLISH_WORDS for word in words) > PLAINLY_ENGLISH * len(words):
        return "eng"
    identifier, table = _model()
    likelihood = dict(identifier.rank(text.lower()))
    table.madvise(mmap.MADV_DONTNEED)
    own = {code: likelihood[iso] for code, iso in ISO_CODES.items() if SCRIPT_OF[code] == script}
    best = max(own, key=own.__getitem__, default=None)
    return best if best and own[best] > SURE * sum(own.values()) else None
