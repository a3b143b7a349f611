"""Making stacks of paper, and seeing what became of them."""

from functools import cache

import pymupdf

from scanfold.content.separators.sheet import separator_pdf
from tests.support.making import merged, opened, text_pdf
from tests.support.office import SETTLE, delivered

SEPARATOR, BLANK = "|", "_"


@cache
def our_sheet():
    document = opened(separator_pdf())
    document.select([0])
    return document.tobytes()


@cache
def stack(words):
    """A born-digital file with a page for each word. `|` is our sheet, and `_` a blank page."""
    special = {SEPARATOR: our_sheet(), BLANK: text_pdf("")}
    return merged(*(special.get(word) or text_pdf(word) for word in words.split()))


def feed(office, name, words):
    office.drop(name, stack(words))
    office.wait(SETTLE)


def deliveries(office):
    tops = (office.config.folder(name) for name in ("text", "processed"))
    return [delivered(path) for top in tops for path in sorted(top.rglob("*.pdf"))]


def words_of(delivery):
    texts = (page.get_text().strip() for page in pymupdf.open(delivery.path))
    return " ".join(SEPARATOR if "Separator" in text else text or BLANK for text in texts)


def documents(office):
    """The words of each delivery, as `stack` takes them."""
    return sorted(map(words_of, deliveries(office)))


def concerns(office):
    return {words_of(one): [code for code, _ in one.concerns] for one in deliveries(office)}


def accounted(office):
    """Each (source, page) that a report lists, as delivered or as removed."""
    reports = [one.report for one in deliveries(office)]
    origins = [page["origin"] for report in reports for page in report["pages"]]
    origins += [removal for report in reports for removal in report["removed"]]
    return sorted((origin["source"], origin["page"]) for origin in origins)


def all_pages(*counts):
    return [(source, page + 1) for source, count in enumerate(counts) for page in range(count)]
