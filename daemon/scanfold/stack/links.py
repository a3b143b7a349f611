"""What leads from one page to another: links, bookmarks and form fields. A part keeps its own."""

from collections.abc import Sequence

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, OutlineItem

from scanfold.stack.resources import fonts_of

DEEPEST_FIELD = 32  # a damaged form's tree may run in a circle


def annotations(page: Object) -> list[Object]:
    """Return a page's annotations, without the junk that a sloppy file lists."""
    listed = page.get("/Annots")
    if not isinstance(listed, Array):
        return []
    return [one for one in listed if isinstance(one, Dictionary)]


def spell_out_destinations(pdf: pikepdf.Pdf, page: Object) -> None:
    """Make a page's links do without the file's table of names."""
    for link in annotations(page):
        target = _destination(pdf, link)
        if target is not None and link.get("/Subtype") == Name.Link:
            link.Dest = target
            if "/A" in link:
                del link.A


def drop_links_out(page: Object, pages: Sequence[Object]) -> None:
    """Remove the links to pages that are not in this part."""
    if "/Annots" in page:
        own = (one for one in annotations(page) if "/Dest" not in one or _is_on(one.Dest, pages))
        page.Annots = Array(own)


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


def keep_own_fields(pdf: pikepdf.Pdf, pages: Sequence[Object]) -> None:
    """Keep the form's fields that have a widget on these pages."""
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
        if "/DR" in form:  # it may be the list that all pages share
            form["/DR"] = fonts_of(form["/DR"])
        pdf.Root.AcroForm = Dictionary(form)


def _destination(pdf: pikepdf.Pdf, link: Object) -> Object | None:
    """Return the place in this file that a link or a bookmark leads to."""
    action = link.get("/A")
    is_jump = isinstance(action, Dictionary) and action.get("/S") == Name.GoTo
    target = action.get("/D") if action is not None and is_jump else link.get("/Dest")
    names = pdf.Root.get("/Names", Dictionary())
    if isinstance(target, Name):
        target = pdf.Root.get("/Dests", Dictionary()).get(target)
    elif isinstance(target, pikepdf.String) and "/Dests" in names:
        target = pikepdf.NameTree(names.Dests).get(str(target))
    if isinstance(target, Dictionary):
        target = target.get("/D")
    return target if isinstance(target, Array) else None


def _is_on(target: Object, pages: Sequence[Object]) -> bool:
    page = target[0] if isinstance(target, Array) and len(target) else None
    return isinstance(page, Dictionary) and any(page.objgen == one.objgen for one in pages)
