"""The advice on the pages in to-check/, worded for people who only use the shared folder."""

import re
from enum import StrEnum
from typing import NamedTuple

from scanfold.errors import ErrorCode
from scanfold.report import Concern, Report, ReviewCode
from scanfold.translations import translations
from scanfold.types import Language


class Advice(NamedTuple):
    """One thing that is wrong with a file, and what to do about it."""

    wrong: str
    to_do: str
    page: int | None = None  # the first page that it is about


class WhyLeft(StrEnum):
    """Why a file stays in the inbox. Each value is the explanation for the administrator."""

    NO_DOCUMENT = "Only PDF, TIFF, JPEG, PNG, HEIC and WebP files are taken, by their names."
    EMAIL = "E-mails are not opened. Their attachments have to be saved as files."
    XML = "An e-invoice's XML is read only when it is embedded in a PDF."
    LINK = "Links and special files are never opened."
    EMPTY = "An empty file is taken for one that a scanner is about to fill."
    CLOSED = "scanfold's user may not read it. Change its mode, or how its sender writes files."


PRINT_AGAIN = "Open the file, print it to a new PDF, and put that in the inbox."
SCAN_IN_PIECES = "Scan it again in smaller pieces, or tell your administrator."
FOR_ERRORS = {
    ErrorCode.INCOMPLETE: ("The file is cut short.", "Scan or copy it again."),
    ErrorCode.NOT_A_DOCUMENT: (
        "This is neither a PDF nor a picture, whatever its name says.",
        "Scan it again, or ask the sender for a PDF.",
    ),
    ErrorCode.PASSWORD_REQUIRED: (
        "The file is locked.",
        "Ask the sender for the password and give it to your administrator, "
        "or ask for a copy that is not locked.",
    ),
    ErrorCode.TOO_LARGE: ("The file is too large.", SCAN_IN_PIECES),
    ErrorCode.TOO_MANY_PAGES: ("The file has too many pages.", SCAN_IN_PIECES),
}
FOR_CONCERNS = {
    ReviewCode.PAGE_FAILED: ("Page {page} could not be read.", "Scan page {page} again."),
    ReviewCode.UNREADABLE: (
        "Some of page {page} could not be read, so a search will miss it.",
        "If it is faint, scan page {page} again, darker. Handwriting cannot be read.",
    ),
    ReviewCode.LOW_CONFIDENCE: (
        "Many words on page {page} are uncertain.",
        "Look at the marked words on page {page}. If they matter, scan it again.",
    ),
    ReviewCode.OLD_LAYER_KEPT: (
        "There is old hidden text beside the new on page {page}.",
        "Keep it as it is. A search may find a stray word there.",
    ),
    ReviewCode.SIGNED: (
        "The file is signed, and this searchable copy is not what was signed.",
        "Keep the signed one too: it is {original} in the share or folder called originals.",
    ),
    ReviewCode.PDFA_FAILED: (
        "It is searchable, but not in the archive format PDF/A.",
        "If you need that, tell your administrator.",
    ),
    ReviewCode.ALL_BLANK: (
        "There is nothing on any page.",
        "Do not shred the paper. It may have been fed the wrong way up: scan it again.",
    ),
    ReviewCode.PORTFOLIO: (
        "It holds other files, and those were not read.",
        "Open it, save each as a file of its own, and put those in the inbox.",
    ),
    ReviewCode.NEVER_CLOSED: (
        "The scanner stalled, so a part may be missing.",
        "Look at each page, and scan it again if need be.",
    ),
    ReviewCode.SEPARATOR_UNREAD: (
        "What seems to be a separator sheet is on page {page}, but its code could not be read.",
        "If it should have separated two documents, print a new sheet and scan them again.",
    ),
    ReviewCode.NOT_COLLATED: (
        "This is one side of a stack, and it was not put together with the other.",
        "Scan the fronts again, and then the backs. Check that no two sheets stick together.",
    ),
    ReviewCode.COLLATED_IN_DOUBT: (
        "These fronts and backs may be of different stacks, so the pages may be mixed up.",
        "Look through them. If they are, scan both sides again, into another folder.",
    ),
    ReviewCode.NOT_SPLIT: ("The stack could not be split.", "Scan each document by itself."),
    ReviewCode.SEVERAL_DOCUMENTS: (
        "Another document seems to begin on page {page}, so it may be overlooked.",
        "Look at page {page}. If it does, cut it there at the desk, "
        "or scan them again with a separator sheet between them.",
    ),
    ReviewCode.DOUBTFUL_SPLIT: (
        "It is not sure where this document begins or ends: see page {page}.",
        "Look whether it is whole, and holds no other. "
        "If not, cut or join it at the desk, or scan it again by itself.",
    ),
    ReviewCode.DUPLICATE: (
        "An earlier invoice has the same sender, number and total.",
        "Make sure that it is not paid twice.",
    ),
    ReviewCode.NEW_IBAN: (
        "This invoice names a bank account that its sender has not used before. It may be forged.",
        "Before you pay, call the sender on a number that you already know. "
        "Mark this as done, or delete this note, only if the account is right: "
        "it then counts as known.",
    ),
    ReviewCode.TOTALS_DISAGREE: (
        "The page disagrees with its payment code or its e-invoice data.",
        "Check both before you pay, and ask the sender which is right.",
    ),
}
FOR_LEFT = {
    WhyLeft.NO_DOCUMENT: (
        "This file is still in the inbox, since it is neither a PDF nor a picture.",
        "Open it, save or print it as a PDF, and put that in the inbox. Then take this file out.",
    ),
    WhyLeft.EMAIL: (
        "This file is still in the inbox, since it is an e-mail.",
        "Open it, and save its attachments into the inbox. Then file the e-mail elsewhere.",
    ),
    WhyLeft.XML: (
        "This file is still in the inbox, since it is XML. It may be an electronic invoice.",
        "Do not delete it: the XML is the original, and a printout is not. "
        "Move it to your bookkeeping, or to wherever you keep such invoices.",
    ),
    WhyLeft.LINK: (
        "This is still in the inbox, since it is only a link or the like, and no document.",
        "Put a copy of the document itself in the inbox. Then take this out.",
    ),
    WhyLeft.EMPTY: (
        "This file is still in the inbox, since it is empty.",
        "Scan or copy it again. Then take this file out.",
    ),
    WhyLeft.CLOSED: (
        "This file is still in the inbox, since scanfold is not allowed to open it.",
        "Save a new copy of it in the inbox, and take this file out; or tell your administrator.",
    ),
}
UNEXPLAINED = ("This file could not be processed.", PRINT_AGAIN)
SEVERAL_PAGES = re.compile(r"\b(page) (?=\d+, \d)", re.IGNORECASE)


def worded(texts: tuple[str, str], language: Language, **values: object) -> Advice:
    """Return one entry of the tables above in a language, with its placeholders filled."""
    wrong, to_do = (translations(language).gettext(text).format(**values) for text in texts)
    return Advice(_plural(wrong), _plural(to_do))


def advice_on(report: Report, language: Language = "en") -> list[Advice]:
    """Return one piece of advice for a report's error, or for each of its review codes."""
    if report.error:
        return [worded(FOR_ERRORS.get(report.error.code, UNEXPLAINED), language)]
    by_code: dict[ReviewCode, list[Concern]] = {}
    for concern in report.review:
        by_code.setdefault(concern.code, []).append(concern)
    advice = []
    for code, concerns in by_code.items():
        values = {
            "page": ", ".join(str(concern.page) for concern in concerns),
            "original": report.source.original,
        }
        advice.append(
            worded(FOR_CONCERNS[code], language, **values)._replace(page=concerns[0].page)
        )
    return advice


def _plural(text: str) -> str:
    """Turn "page 2, 5" into "pages 2, 5"."""
    return SEVERAL_PAGES.sub(r"\1s ", text)
