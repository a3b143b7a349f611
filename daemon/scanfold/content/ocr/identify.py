"""Which language a text is in, by py3langid."""

from functools import cache
from typing import Any

from scanfold.languages import ISO_CODES, SCRIPT_OF

ENGLISH_WORDS = frozenset({"the", "of", "and", "that", "with", "this", "you", "your", "to", "or"})
PLAINLY_ENGLISH = 0.1  # of the words; no other language has such a share of those
SURE = 0.8  # the probability that a language needs among those of its script


@cache
def _identifier() -> Any:
    """Loading takes half a second, so it waits for a page that is plainly not English."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(ISO_CODES.values()))
    return identifier


def language_of(text: str, script: str) -> str | None:
    """Return Tesseract's code for a text's language, or None if that is not clear."""
    words = text.lower().split()
    if sum(word in ENGLISH_WORDS for word in words) > PLAINLY_ENGLISH * len(words):
        return "eng"
    likelihood = dict(_identifier().rank(text.lower()))
    own = {code: likelihood[iso] for code, iso in ISO_CODES.items() if SCRIPT_OF[code] == script}
    best = max(own, key=own.__getitem__, default=None)
    return best if best and own[best] > SURE * sum(own.values()) else None
