"""Giving each part the bookmarks that lead to its own pages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, OutlineItem

from scanfold.content.parts import links


@dataclass(frozen=True)
class _Bookmark:
    position: int  # in the order in which a viewer lists all bookmarks
    title: str
    page_number: int
    view: list[Name | int | Decimal | None]  # which area of the page to show, such as /Fit
    ancestors: tuple[int, ...]  # their positions, the nearest first


class Bookmarks:
    """A stack's bookmarks, read once for all of its parts."""

    def __init__(self, pdf: pikepdf.Pdf, pages: Sequence[Object]) -> None:
        self._by_page: dict[int, list[_Bookmark]] = defaultdict(list)
        self._count = 0
        if isinstance(pdf.Root.get("/Outlines"), Dictionary):
            numbers = {page.objgen: number for number, page in enumerate(pages, 1)}
            self._read(pdf, numbers, pdf.open_outline().root, ())

    def write(self, part: pikepdf.Pdf, pages: Mapping[int, Object]) -> None:
        """Replace a part's bookmarks. `pages` has its pages by their numbers in the stack.

        A bookmark whose parent leads to another part moves up.
        """
        if "/Outlines" in part.Root:
            del part.Root.Outlines
        own = [bookmark for number in pages for bookmark in self._by_page[number]]
        if not own:
            return
        items: dict[int, OutlineItem] = {}
        with part.open_outline() as outline:
            for bookmark in sorted(own, key=lambda bookmark: bookmark.position):
                item = OutlineItem(
                    bookmark.title, Array([pages[bookmark.page_number], *bookmark.view])
                )
                parents = [items[position] for position in bookmark.ancestors if position in items]
                (parents[0].children if parents else outline.root).append(item)
                items[bookmark.position] = item

    def _read(
        self,
        pdf: pikepdf.Pdf,
        numbers: Mapping[links.ObjectId, int],
        items: Sequence[OutlineItem],
        ancestors: tuple[int, ...],
    ) -> None:
        for item in items:
            self._count += 1
            target = None if item.obj is None else links.destination(pdf, item.obj)
            number = numbers.get(links.page_id(target))
            if target is not None and number:
                view = [_plain(value) for value in list(target.as_list())[1:]]
                bookmark = _Bookmark(self._count, item.title, number, view, ancestors)
                self._by_page[number].append(bookmark)
            self._read(pdf, numbers, item.children, (self._count, *ancestors))


def _plain(value: object) -> Name | int | Decimal | None:
    """Copy a value of a view so that it belongs to no file. Junk becomes null."""
    if isinstance(value, Name):
        return Name(str(value))
    return value if isinstance(value, int | Decimal) else None
