"""What leads from one page to another: links, bookmarks and form fields. A part keeps its own."""

from collections.abc import Sequence

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, OutlineItem

DEEPEST_FIELD = 32  # a damaged form's tree may run in a circle


def annotations(page: Object) -> list[Object]:
    """Return a page's annotations, without the junk that a sloppy file lists."""
    listed = page.get("/Annots")
    if not isinstance(listed, Array):
        return []
    return [one for one in listed if isinstance(one, Dictionary)]


def spell_out_destinations(pdf: pikepdf.Pdf, page: Object) -> None:
    """Make a page's links and buttons do without the file's names and its page numbers."""
    for link in annotations(page):
        target = _destination(pdf, link)
        if target is not None and _is_jump(link):
            link.A.D = target
        elif target is not None:
            link.Dest = target


def drop_links_out(page: Object, pages: Sequence[Object]) -> None:
    """Remove the links to pages that are not in this part."""

    def leads_out(link: Object) -> bool:
        target = _target(link)
        return (
            link.get("/Subtype") == Name.Link and target is not None and not _is_on(target, pages)
        )

    if "/Annots" in page:
        page.Annots = Array(one for one in annotations(page) if not leads_out(one))


def keep_own_bookmarks(pdf: pikepdf.Pdf, pages: Sequence[Object]) -> None:
    """Keep the bookmarks that lead to these pages. The children of another move up."""

    def own(items: Sequence[OutlineItem]) -> list[OutlineItem]:
        kept = []
        for item in items:
            target = None if item.obj is None else _destination(pdf, item.obj)
            if target is not None and _is_on(target, pages):
                kept.append(OutlineItem(item.title, Array(target)))
                kept[-1].children = own(item.children)
            else:
                kept += own(item.children)
        return kept

    if isinstance(pdf.Root.get("/Outlines"), Dictionary):
        kept = own(pdf.open_outline().root)
        del pdf.Root.Outlines
        with pdf.open_outline() as outline:
            outline.root.extend(kept)


def keep_own_fields(pdf: pikepdf.Pdf, pages: Sequence[Object]) -> list[Object]:
    """Keep the form's fields that have a widget on these pages, and return them."""
    fields: dict[tuple[int, int], Object] = {}
    for widget in (one for page in pages for one in annotations(page)):
        field = widget if widget.get("/Subtype") == Name.Widget else None
        for _ in range(DEEPEST_FIELD):
            if isinstance(field, Dictionary):
                fields[field.objgen] = field
                field = field.get("/Parent")
    for field in fields.values():
        if isinstance(field.get("/Kids"), Array):
            kids = (one for one in field.Kids if isinstance(one, Dictionary))
            field.Kids = Array(one for one in kids if one.objgen in fields)
    old = pdf.Root.get("/AcroForm")
    if fields or isinstance(old, Dictionary):
        items = old.items() if isinstance(old, Dictionary) else ()
        form = {key: value for key, value in items if key not in ("/XFA", "/CO")}
        form["/Fields"] = Array(one for one in fields.values() if "/Parent" not in one)
        pdf.Root.AcroForm = Dictionary(form)
    return list(fields.values())


def _is_jump(link: Object) -> bool:
    action = link.get("/A")
    return isinstance(action, Dictionary) and action.get("/S") == Name.GoTo


def _target(link: Object) -> Object | None:
    return link.A.get("/D") if _is_jump(link) else link.get("/Dest")


def _destination(pdf: pikepdf.Pdf, link: Object) -> Object | None:
    """Return the place in this file that a link or a bookmark leads to."""
    target = _target(link)
    names = pdf.Root.get("/Names", Dictionary())
    if isinstance(target, Name):
        target = pdf.Root.get("/Dests", Dictionary()).get(target)
    elif isinstance(target, pikepdf.String) and "/Dests" in names:
        target = pikepdf.NameTree(names.Dests).get(str(target))
    if isinstance(target, Dictionary):
        target = target.get("/D")
    if not isinstance(target, Array) or not len(target):
        return None
    page, *view = target.as_list()
    if isinstance(page, int) and 0 <= page < len(pdf.pages):
        return Array([pdf.pages[page].obj, *view])
    return target


def _is_on(target: Object, pages: Sequence[Object]) -> bool:
    page = target[0] if isinstance(target, Array) and len(target) else None
    return isinstance(page, Dictionary) and any(page.objgen == one.objgen for one in pages)
