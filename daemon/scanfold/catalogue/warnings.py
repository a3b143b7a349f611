"""Comparing a document with earlier ones: is it a duplicate, and has its IBAN changed?

It is compared only with documents that all of its own readers can read.
"""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from pathlib import Path

from scanfold.catalogue import learned
from scanfold.catalogue.learned import Memos
from scanfold.catalogue.senders import Senders
from scanfold.disk.readers import Readers
from scanfold.field_values import Fields, KnownSender, comparable, invoice_key
from scanfold.model import Memo
from scanfold.places import Delivery
from scanfold.report import Concern, Report, ReviewCode

ASKING_FOR_PAYMENT = ("invoice", "reminder", None)  # None is a document of no sure type
DUPLICATE = "It has the sender, number and total of {name}, which was delivered on {day:%Y-%m-%d}."
NEW_IBAN = (
    "Its IBAN is {iban}, but this sender has used {known} so far. Invoice fraud looks like this. "
    "Before you pay, call the sender on a number that you already know."
)


class EarlierDocuments:
    """Answers from the memos. Its methods block.

    `is_done` tells whether a person has deleted a delivery's page in to-check/.
    """

    def __init__(self, state: Path, is_done: Callable[[Delivery], bool]) -> None:
        self.state = state
        self._is_done = is_done
        self._version = (0, 0)
        self._examples: list[Memo] = []
        self._senders: dict[Readers, Senders] = {}

    def known_senders(self, readers: Readers) -> tuple[KnownSender, ...]:
        """Return the senders of the earlier documents that some readers can read."""
        with learned.opened(self.state) as memos:
            return self._senders_for(memos, readers).known

    def judge(
        self, memos: Memos, memo: Memo, readers: Readers, replaced: Collection[str] = ()
    ) -> tuple[Memo, list[Concern]]:
        """Return a new memo as it is to be saved, and the warnings for its document.

        `replaced` has the checksums of the deliveries that the document takes the place of.
        """
        if not memo.sender:
            return memo, []
        names, concerns = self._senders_for(memos, readers).names_of(memo.sender), []
        for other in memos.with_invoice(memo.invoice, readers) if memo.invoice else ():
            is_earlier = other.time < memo.time and other.id not in (memo.id, memo.replaces)
            is_replaced = other.delivery.sha256 in replaced
            if is_earlier and not is_replaced and comparable(other.sender) in names:
                day = datetime.fromtimestamp(other.time, UTC).astimezone()
                message = DUPLICATE.format(name=other.delivery.name, day=day)
                concerns.append(Concern(code=ReviewCode.DUPLICATE, message=message))
                break
        used = memos.ibans_of(names, readers) if memo.iban else {}
        if used and not used.get(memo.iban) and not self._was_approved(memos, memo.iban, used):
            known = " and ".join(iban for iban, is_known in used.items() if is_known)
            message = NEW_IBAN.format(iban=memo.iban, known=known or "another")
            concerns.insert(0, Concern(code=ReviewCode.NEW_IBAN, message=message))
            memo = memo.model_copy(update={"is_iban_known": False})
        return memo, concerns

    def _was_approved(self, memos: Memos, iban: str, used: Collection[str]) -> bool:
        """Whether a document with this IBAN was marked done, and to-check/ has yet to notice."""
        waiting = memos.awaiting_approval(iban) if iban in used else []
        done = [memo for memo in waiting if self._is_done(memo.delivery)]
        for memo in done:
            memos.approve_iban(memo.delivery.sha256)
        return bool(done)

    def _senders_for(self, memos: Memos, readers: Readers) -> Senders:
        version = memos.examples_version()
        if version != self._version:
            self._version, self._examples, self._senders = version, memos.examples(), {}
        if readers not in self._senders:
            restrictions = {memo.restrictions for memo in self._examples}
            visible = set(filter(readers.may_read, restrictions))
            examples = (memo for memo in self._examples if memo.restrictions in visible)
            self._senders[readers] = Senders(examples)
        return self._senders[readers]


def described(memo: Memo, fields: Fields, guesses: Fields) -> Memo:
    """Return a memo with the sender, the invoice's key and the IBAN of a document's fields."""
    kind, iban = fields.type.value if fields.type else None, fields.iban or guesses.iban
    changes = {
        "sender": fields.sender.value if fields.sender else "",
        "is_sender_learned": fields.sender is not None and fields.sender.from_ == "learned",
        "invoice": invoice_key(fields),
        "iban": iban.value if iban and kind in ASKING_FOR_PAYMENT else "",
    }
    return memo.model_copy(update=changes)


def with_warnings(report: Report, warnings: Collection[Concern]) -> Report:
    """Return a report with the status `review`, if some of the warnings are new to it."""
    codes = {concern.code for concern in report.review}
    new = [warning for warning in warnings if warning.code not in codes]
    if not new:
        return report
    return report.model_copy(update={"status": "review", "review": (*new, *report.review)})
