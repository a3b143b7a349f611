"""Recognising a sender: by the user's `senders`, or by what its earlier documents had on them."""

from collections.abc import Mapping, Sequence
from itertools import product

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from scanfold.content.fields.page import Pages
from scanfold.content.fields.spelling import count_phrases
from scanfold.field_values import KnownSender

SAME_LETTERHEAD = 90  # per cent of similarity from which two letterheads are one, misread
OTHER_LETTERHEAD = 70  # and below which they are those of two senders
MISREAD_SIGNS = 2  # identifiers that differ in more characters are different ones


def ruled_sender(text: str, senders: Mapping[str, Sequence[str]], own: Sequence[str]) -> str | None:
    """Return the sender with the most signs in a text; None if two have equally many."""
    counts = {
        name: count_phrases(text, (sign for sign in signs if not count_phrases(sign, own)))
        for name, signs in senders.items()
        if not count_phrases(name, own)
    }
    best = [name for name, count in counts.items() if count and count == max(counts.values())]
    return best[0] if len(best) == 1 else None


def recognised(
    ours: Sequence[str], pages: Pages, known: Sequence[KnownSender]
) -> KnownSender | None:
    """Return the only known sender with our identifiers. One that a person named comes first."""
    matches = [sender for sender in known if _is_same_paper(ours, sender.identifiers, pages)]
    matches = [sender for sender in matches if sender.by_person] or matches
    return matches[0] if len({sender.name for sender in matches}) == 1 else None


def _is_same_paper(ours: Sequence[str], theirs: Sequence[str], pages: Pages) -> bool:
    """Whether enough agrees, and nothing contradicts.

    A lone account, domain or telephone number may be a factor's, a platform's or a shopping
    centre's. Another IBAN contradicts nothing, since a forged invoice has to be recognised too.
    """
    pairs: dict[str, list[tuple[str, str]]] = {}
    for first, second in product(ours, theirs):
        kind, _, value = first.partition(":")
        if second.startswith(f"{kind}:"):
            pairs.setdefault(kind, []).append((value, second.partition(":")[2]))
    distances = {kind: min(Levenshtein.distance(*pair) for pair in pairs[kind]) for kind in pairs}
    shared = {kind for kind, distance in distances.items() if distance == 0}
    differing = {kind for kind, distance in distances.items() if distance > MISREAD_SIGNS}
    names = pairs.get("letterhead", [])
    is_other_name = names and all(fuzz.partial_ratio(*pair) < OTHER_LETTERHEAD for pair in names)
    if "tax" in shared and pages.sheets[0].is_slip:  # a till prints no tax number but its shop's
        return True
    if "tax" in differing or is_other_name:
        return False
    is_alike = any(fuzz.ratio(*pair) >= SAME_LETTERHEAD for pair in names)
    if "tax" in shared or len(shared - {"letterhead"}) + is_alike > 1:
        return True
    return "letterhead" in shared and pages.sender.is_sure and "domain" not in differing
