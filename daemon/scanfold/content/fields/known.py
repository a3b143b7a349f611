"""Recognising a sender: by the user's `senders`, or by what its earlier documents had on them."""

from collections.abc import Mapping, Sequence
from itertools import product

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from scanfold.content.fields.page import DocumentPages
from scanfold.content.fields.spelling import count_phrases
from scanfold.field_values import KnownSender

SAME_LETTERHEAD = 90  # per cent of similarity from which two letterheads are one, misread
OTHER_LETTERHEAD = 70  # and below which they are those of two senders
MISREAD_SIGNS = 2  # identifiers that differ in more characters are different ones
KINDS = ("tax", "iban", "domain", "phone", "letterhead")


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
    ours: Sequence[str], pages: DocumentPages, known: Sequence[KnownSender]
) -> KnownSender | None:
    """Return the only known sender with our identifiers. One that a person named comes first."""
    matches = [sender for sender in known if _is_same_paper(ours, sender.identifiers, pages)]
    matches = [sender for sender in matches if sender.by_person] or matches
    return matches[0] if len({sender.name for sender in matches}) == 1 else None


def _is_same_paper(identifiers: Sequence[str], others: Sequence[str], pages: DocumentPages) -> bool:
    """Whether enough agrees, and nothing contradicts.

    A lone account, domain or telephone number may be a factor's, a platform's or a shopping
    centre's. Another IBAN contradicts nothing, since a forged invoice has to be recognised too.
    """
    ours, theirs = _by_kind(identifiers), _by_kind(others)
    shared = {kind for kind in KINDS if ours[kind] & theirs[kind]}
    names = list(product(ours["letterhead"], theirs["letterhead"]))
    if any(fuzz.ratio(*pair) >= SAME_LETTERHEAD for pair in names):
        shared.add("letterhead")
    if not shared:
        return False
    # Both papers have one of this kind that the other lacks. So a shared one may be the buyer's.
    differing = {
        it for it in KINDS if _lacks(ours[it], theirs[it]) and _lacks(theirs[it], ours[it])
    }
    is_other_name = names and all(fuzz.partial_ratio(*pair) < OTHER_LETTERHEAD for pair in names)
    if "tax" in shared - differing:  # what heads a slip is often a stamp or the name of a branch
        return pages.sheets[0].is_slip or not is_other_name
    if is_other_name or "tax" in differing - shared:
        return False
    if len(shared - {"tax"}) > 1:
        return True
    is_named_alike = bool(ours["letterhead"]) == bool(theirs["letterhead"])
    has_same_name = pages.sender.is_sure and bool(ours["letterhead"] & theirs["letterhead"])
    is_telling = has_same_name if shared == {"letterhead"} else is_named_alike
    return is_telling and not differing - {"iban"}


def _lacks(first: set[str], second: set[str]) -> bool:
    """Whether the second has an identifier that the first has not, even if one was misread."""
    return any(all(Levenshtein.distance(a, b) > MISREAD_SIGNS for a in first) for b in second)


def _by_kind(identifiers: Sequence[str]) -> dict[str, set[str]]:
    parts = [identifier.partition(":") for identifier in identifiers]
    return {kind: {value for name, _, value in parts if name == kind} for kind in KINDS}
