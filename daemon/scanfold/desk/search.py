"""The search page. It is `scanfold find`, among the documents that the keys may read."""

import re

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from scanfold.catalogue.listing import ROUTES
from scanfold.corrections import parse_day
from scanfold.desk import wording
from scanfold.desk.shown import path_of
from scanfold.desk.visit import Visit
from scanfold.disk import walk
from scanfold.disk.names import spelt
from scanfold.errors import UsageError
from scanfold.tools.find import Query, Results, find

FILTERS = ("q", "sender", "type", "from", "to", "folder")
HITS_A_PAGE, MOST_PAGES = 20, 50
LONGEST_QUERY, MOST_WORDS = 500, 20
WORD = re.compile(r'["“„「]([^"“”「」]*)["”“」]|([^\s"]+)')  # a quoted phrase counts as one
MARKED = re.compile("«([^«»]*)»")


async def show(visit: Visit) -> Response:
    """Show the form, and the hits if anything was asked."""
    return await run_in_threadpool(_page, visit)


def words_in(text: str) -> list[str]:
    """Split what was typed into words and quoted phrases."""
    found = WORD.findall(text[:LONGEST_QUERY])
    return [phrase or word for phrase, word in found if phrase or word][:MOST_WORDS]


def _page(visit: Visit) -> Response:
    asked = {name: visit.asked(name) for name in FILTERS}
    number = min(visit.asked_number("page", 1), MOST_PAGES)
    results, problem = Results(), ""
    try:
        query = Query(
            words=words_in(asked["q"]),
            sender=asked["sender"],
            type=asked["type"],
            first_day=parse_day(asked["from"]),
            last_day=parse_day(asked["to"]),
            within=asked["folder"],
        )
    except UsageError:
        problem = wording.HOW_TO_TYPE["date"]
    if any(asked.values()) and not problem:
        rights = visit.rights
        try:
            limit = number * HITS_A_PAGE
            results = find(visit.site.config, query, limit, rights.may_read, rights.may_list)
        except UsageError:
            problem = wording.NO_SEARCH
    has_more = results.has_more and number < MOST_PAGES
    return visit.page(
        "search.html",
        asked=asked,
        was_asked=any(asked.values()),
        problem=problem,
        folders=_folders(visit),
        hits=results.found[(number - 1) * HITS_A_PAGE :],
        path_of=path_of,
        pieces_of=MARKED.split,
        previous=visit.link("search", **asked, page=number - 1) if number > 1 else "",
        following=visit.link("search", **asked, page=number + 1) if has_more else "",
    )


def _folders(visit: Visit) -> list[str]:
    """Return the sub-folders that the keys may list."""
    found = {
        spelt(folder)
        for route in ROUTES
        for folder in walk.subfolders(visit.site.config.folder(route), depth=1)
        if visit.rights.may_list(route, folder)
    }
    return sorted(found, key=str.casefold)
