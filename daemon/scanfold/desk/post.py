"""Today's post: the new documents, with what needs a look first."""

import datetime
from collections.abc import Iterator
from itertools import islice

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from scanfold.catalogue.database import Catalogue
from scanfold.catalogue.row import Row, Spot
from scanfold.desk import wording
from scanfold.desk.shown import shown
from scanfold.desk.visit import Visit
from scanfold.followers.to_check.to_do_list import ToDoList, to_do_list

MOST_DOCUMENTS = 60  # of one day on one page; the link to earlier post leads to the rest
MOST_TO_CHECK = 30  # of earlier days; more come as these are done


async def show(visit: Visit) -> Response:
    """Show today's documents. With `before`, show those of the last day before that document."""
    visit.site.workers.warm_up()
    return await run_in_threadpool(_page, visit)


def _page(visit: Visit) -> Response:
    to_do, before = to_do_list(visit.site.config), visit.asked("before")
    with visit.site.updater.opened() as catalogue:
        rows = list(islice(_newest_first(visit, catalogue, before), MOST_DOCUMENTS + 1))
        waiting = [] if before else _still_to_check(visit, catalogue, to_do)
    day = _day_of(rows[0]) if before and rows else datetime.date.today()
    of_day = [row for row in rows[:MOST_DOCUMENTS] if _day_of(row) >= day]
    listed = {row.id: row for row in (*waiting, *of_day)}
    oldest_first = sorted(listed.values(), key=lambda row: (row.time, row.number))
    documents = [shown(visit, row, to_do) for row in oldest_first]
    others = [document for document in documents if not document.is_to_check]
    earlier = ""
    if len(rows) > len(of_day):
        earlier = visit.link(before=of_day[-1].id if of_day else "today")
    return visit.page(
        "post.html",
        is_today=not before,
        day=wording.day_in_words(day, visit.language),
        today=datetime.date.today(),
        to_check=[document for document in documents if document.is_to_check],
        to_confirm=[document for document in others if document.is_to_confirm],
        in_order=[document for document in others if not document.is_to_confirm],
        earlier=earlier,
    )


def _newest_first(visit: Visit, catalogue: Catalogue, before: str) -> Iterator[Row]:
    """Yield the documents that may be read. With the id of one, yield only those before it."""
    last = catalogue.rows.with_id(before) if before else None
    if last and not visit.rights.may_read(last):
        last = None
    for number in catalogue.rows.newest_first(visit.rights.may_list, before=last):
        row = catalogue.rows.numbered(number)
        if row and visit.rights.may_read(row):
            yield row


def _still_to_check(visit: Visit, catalogue: Catalogue, to_do: ToDoList) -> list[Row]:
    """Return the documents of any day that have a page in to-check/."""
    routes = visit.site.updater.trees.route_of
    spots = (
        Spot(catalogued_as, name)
        for folder, name in sorted(to_do.open)
        for route, catalogued_as in routes.items()
        if route == folder
    )
    rows = filter(None, map(catalogue.rows.at, spots))
    return list(islice(filter(visit.rights.may_read, rows), MOST_TO_CHECK))


def _day_of(row: Row) -> datetime.date:
    return datetime.date.fromtimestamp(row.time)
