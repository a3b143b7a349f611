"""Which senders does the office know? This groups the memos of earlier documents. It is pure.

- A name that a person typed beats one from a page, and a later correction beats an earlier one.
- A name from a page keeps the spelling that it had first.
- A learnt name is not passed on, so it ends when the corrected document is forgotten or restricted.
- An identifier that two senders share, such as the office's own tax number, identifies neither.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from scanfold.field_values import KnownSender, comparable
from scanfold.model import Memo

LETTERHEAD = "letterhead:"
OTHER_LETTERHEAD = 70  # per cent of similarity below which two letterheads are two senders'


@dataclass(eq=False)
class _Sender:
    name: str
    by_person: bool
    is_only_learned: bool
    names: set[str] = field(default_factory=set)  # that its documents have had, as `comparable`
    identifiers: dict[str, None] = field(default_factory=dict)
    orders_of_day: dict[float, bool] = field(default_factory=dict)  # by the time of correction


class Senders:
    """The senders of some memos."""

    def __init__(self, memos: Iterable[Memo]) -> None:
        self._by_name: dict[str, _Sender] = {}
        self._by_identifier: defaultdict[str, list[_Sender]] = defaultdict(list)
        for memo in sorted(memos, key=_precedence):
            self._add(memo)
        senders = dict.fromkeys(self._by_name.values())
        holders = Counter(identifier for sender in senders for identifier in sender.identifiers)
        self.known = tuple(
            KnownSender(
                name=sender.name,
                identifiers=tuple(own for own in sender.identifiers if holders[own] == 1),
                day_first=sender.orders_of_day.get(max(sender.orders_of_day, default=0)),
                by_person=sender.by_person,
            )
            for sender in senders
            if not sender.is_only_learned
        )

    def names_of(self, name: str) -> set[str]:
        """Return all the names that a sender's documents have had, as `comparable` gives them."""
        sender = self._by_name.get(comparable(name))
        return sender.names if sender else {comparable(name)}

    def _add(self, memo: Memo) -> None:
        name, by_person = comparable(memo.sender), "sender" in memo.corrections
        sender = self._by_name.get(name) or self._with_same_paper(memo.identifiers)
        sender = sender or _Sender(memo.sender, by_person, memo.is_sender_learned)
        self._by_name[name] = sender
        sender.names.add(name)
        if memo.day_first is not None:
            sender.orders_of_day[memo.corrected] = memo.day_first
        if by_person or not sender.by_person:  # or one mistake could lead to the next
            for identifier in memo.identifiers:
                if identifier not in sender.identifiers:
                    sender.identifiers[identifier] = None
                    self._by_identifier[identifier].append(sender)

    def _with_same_paper(self, identifiers: Collection[str]) -> _Sender | None:
        """Return the sender that has most of these identifiers, unless its letterhead differs."""
        shared = Counter(
            sender for identifier in identifiers for sender in self._by_identifier[identifier]
        )
        for sender, count in shared.most_common(3):
            fewer = min(len(identifiers), len(sender.identifiers))
            if 2 * count > fewer and not _has_other_letterhead(identifiers, sender.identifiers):
                return sender
        return None


def _precedence(memo: Memo) -> tuple[int, float]:
    """Order typed names first, newest first; then those from pages, and learnt ones, by age."""
    if "sender" in memo.corrections:
        return 0, -memo.corrected
    return 2 if memo.is_sender_learned else 1, memo.time


def _has_other_letterhead(first: Iterable[str], second: Iterable[str]) -> bool:
    ours, theirs = _letterheads(first), _letterheads(second)
    scores = [fuzz.partial_ratio(our, their) for our in ours for their in theirs]
    return bool(scores) and max(scores) < OTHER_LETTERHEAD


def _letterheads(identifiers: Iterable[str]) -> list[str]:
    return [text.removeprefix(LETTERHEAD) for text in identifiers if text.startswith(LETTERHEAD)]
