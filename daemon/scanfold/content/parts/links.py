"""Links and form fields, which can lead from one page to another. A part keeps only its own."""

from collections.abc import Collection, Sequence

import pikepdf
from pikepdf import Array, Dictionary, Name, Object

ObjectId = tuple[int, int]  # an indirect object's number and generation

NO_OBJECT: ObjectId = (0, 0)
DEEPEST_FIELD = 32  # levels of parents that are followed; in a damaged form they may form a loop
FIELD_LISTS = ("/Fields", "/XFA", "/CO")  # the entries of a form that name all of its fields


def annotations(page: Object) -> list[Object]:
    """Return a page's annotations, without the junk that a sloppy file lists."""
    listed = page.get("/Annots")
    if not isinstance(listed, Array):
        return []
    return [annotation for annotation in listed if isinstance(annotation, Dictionary)]


def resolve_destinations(pdf: pikepdf.Pdf, page: Object) -> None:
    """Point a page's links and buttons straight at their pages, not at names or page numbers.

    A part has neither the stack's list of names nor its page numbers.
    """
    for link in annotations(page):
        target = destination(pdf, link)
        if target is not None and _has_goto_action(link):
            link.A.D = target
        elif target is not None:
            link.Dest = target


def drop_links_out(page: Object, own_pages: Collection[ObjectId]) -> None:
    """Remove the links to pages that are not in this part."""

    def leads_out(link: Object) -> bool:
        target = _target(link)
        is_link = link.get("/Subtype") == Name.Link
        return is_link and target is not None and page_id(target) not in own_pages

    if "/Annots" in page:
        page.Annots = Array(link for link in annotations(page) if not leads_out(link))


def keep_own_fields(pdf: pikepdf.Pdf, pages: Sequence[Object]) -> list[Object]:
    """Keep the form's fields that have a widget on these pages, and return them."""
    fields: dict[ObjectId, Object] = {}
    for widget in (annotation for page in pages for annotation in annotations(page)):
        field = widget if widget.get("/Subtype") == Name.Widget else None
        for _ in range(DEEPEST_FIELD):
            if isinstance(field, Dictionary):
                fields[field.objgen] = field
                field = field.get("/Parent")
    for field in fields.values():
        if isinstance(field.get("/Kids"), Array):
            kids = (kid for kid in field.Kids if isinstance(kid, Dictionary))
            field.Kids = Array(kid for kid in kids if kid.objgen in fields)
    form = form_settings(pdf)
    if fields or form is not None:
        form = Dictionary() if form is None else form
        form.Fields = Array(field for field in fields.values() if "/Parent" not in field)
        pdf.Root.AcroForm = form
    return list(fields.values())


def form_settings(pdf: pikepdf.Pdf) -> Dictionary | None:
    """Return a copy of a file's form without its fields, or None if it has no form."""
    form = pdf.Root.get("/AcroForm")
    if not isinstance(form, Dictionary):
        return None
    return Dictionary({key: value for key, value in form.items() if key not in FIELD_LISTS})


def destination(pdf: pikepdf.Pdf, link: Object) -> Object | None:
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


def page_id(target: Object | None) -> ObjectId:
    """Return the id of the page that a destination lies on, or NO_OBJECT if it names none."""
    page = target[0] if isinstance(target, Array) and len(target) else None
    return page.objgen if isinstance(page, Dictionary) else NO_OBJECT


def _has_goto_action(link: Object) -> bool:
    action = link.get("/A")
    return isinstance(action, Dictionary) and action.get("/S") == Name.GoTo


def _target(link: Object) -> Object | None:
    return link.A.get("/D") if _has_goto_action(link) else link.get("/Dest")
