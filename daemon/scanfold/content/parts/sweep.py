"""Removing from a part everything that belongs to other pages, however it can be reached.

A PDF is saved with every object that anything in it refers to. So this walks all references, and
empties the other pages, their annotations and their form fields wherever it meets them.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream

from scanfold.content.parts.links import ObjectId
from scanfold.content.parts.resources import fonts_of, prune_resources

# The entries of the catalogue that a part keeps. The others, such as tags and attachments, are
# about the whole stack.
CATALOGUE_KEYS = {
    "/Type",
    "/Pages",
    "/Version",
    "/Extensions",
    "/Lang",
    "/OutputIntents",
    "/AcroForm",
    "/Outlines",
}
# The document information that a part keeps. The rest, such as the title, is about the stack.
INFO_KEYS = {"/Producer", "/Creator", "/CreationDate", "/ModDate"}
# Entries of a page that lead to data which it shares with other pages.
SHARED_PAGE_KEYS = {"/B", "/StructParents", "/DPart", "/SeparationInfo", "/Metadata", "/AF"}
# Entries of any object that do so: an editor's private data, and a link into the tags.
SHARED_KEYS = {"/PieceInfo", "/SD"}


def sweep_only_part(pdf: pikepdf.Pdf, own: Sequence[Object], tick: Callable[[], None]) -> None:
    """Empty the pages that are not in `own`, and keep what belongs to no page, such as tags."""
    _remove(pdf.Root, {"/PageLabels"})
    allowed = {item.objgen for item in own}
    for item in _reachable(pdf.trailer, tick):
        if item.objgen not in allowed and _is_page_or_annotation(item):
            _keep_only(item, ())


def sweep_part(pdf: pikepdf.Pdf, own: Sequence[Object], tick: Callable[[], None]) -> None:
    """Remove all that is not needed by `own`: the pages, their tree, annotations and fields."""
    layers = pdf.Root.get("/OCProperties")
    remove_stack_entries(pdf)
    allowed, reached = {item.objgen for item in own}, set()
    for item in _reachable(pdf.trailer, tick):
        reached.add(item.objgen)
        if item.objgen not in allowed and (_is_page_or_annotation(item) or _is_field(item)):
            _keep_only(item, ())
        else:
            _trim(item)
    if isinstance(layers, Dictionary):
        pdf.Root.OCProperties = _own_layers(layers, reached)


def remove_stack_entries(pdf: pikepdf.Pdf) -> None:
    """Remove what is about the stack as a whole from the catalogue and the document information."""
    _keep_only(pdf.Root, CATALOGUE_KEYS)
    if "/Info" in pdf.trailer:  # `docinfo` would add one, which PDF/A-4 forbids
        _keep_only(pdf.docinfo, INFO_KEYS)


def _trim(item: Object) -> None:
    """Remove an object's references to shared data, and the resources that it does not use."""
    if item.get("/Type") == Name.Page:
        _remove(item, SHARED_PAGE_KEYS)
    # In a dictionary with no type, such as a list of resources, these keys are ordinary names.
    if "/Subtype" in item or "/S" in item or item.get("/Type") == Name.Page:
        _remove(item, SHARED_KEYS)
    if "/DR" in item and ("/Fields" in item or _is_field(item) or _is_page_or_annotation(item)):
        item.DR = fonts_of(item.DR)  # it may be the list that all pages share
    prune_resources(item)


def _own_layers(layers: Object, reached: Collection[ObjectId]) -> Dictionary:
    """Keep the optional layers that the part paints, each on or off as it was."""

    def own(groups: Object | None) -> Array:
        listed = (group for group in _members(groups) if isinstance(group, Dictionary))
        return Array(group for group in listed if group.objgen in reached)

    old = layers.get("/D")
    old = old if isinstance(old, Dictionary) else Dictionary()
    default = Dictionary(BaseState=old.get("/BaseState", Name.ON), Order=own(layers.get("/OCGs")))
    default.ON, default.OFF = own(old.get("/ON")), own(old.get("/OFF"))
    default.Name = "Default"  # PDF/A requires a name
    usages = [usage for usage in _members(old.get("/AS")) if isinstance(usage, Dictionary)]
    for usage in usages:  # such as a watermark that only prints
        usage.OCGs = own(usage.get("/OCGs"))
    if usages:  # PDF/A forbids the key, even with an empty list
        default.AS = Array(usages)
    return Dictionary(OCGs=own(layers.get("/OCGs")), D=default)


def _reachable(top: Object, tick: Callable[[], None]) -> Iterator[Object]:
    """Yield each dictionary and stream once. Entries that the caller removes are not followed."""
    waiting, seen = [top], set()
    while waiting:
        for child in _children(waiting.pop()):
            if not isinstance(child, Array | Dictionary | Stream) or child.objgen in seen:
                continue
            if child.is_indirect:
                seen.add(child.objgen)
            if isinstance(child, Dictionary) and child.get("/Type") == Name.Page:
                tick()
            if not isinstance(child, Array):
                yield child
            waiting.append(child)


def _members(array: Object | None) -> list[Object]:
    return list(array.as_list()) if isinstance(array, Array) else []


def _children(parent: Object) -> list[Object]:
    if isinstance(parent, Array):
        return _members(parent)
    return [child for _, child in parent.items()]


def _is_page_or_annotation(item: Object) -> bool:
    if not isinstance(item, Dictionary) or not item.is_indirect:
        return False
    is_page = item.get("/Type") in (Name.Page, Name.Pages) or "/MediaBox" in item
    return is_page or ("/Rect" in item and "/Subtype" in item)


def _is_field(item: Object) -> bool:
    is_named = isinstance(item.get("/T"), pikepdf.String)
    is_typed = isinstance(item.get("/FT"), Name)
    return isinstance(item, Dictionary) and item.is_indirect and (is_typed or is_named)


def _keep_only(dictionary: Object, keys: Collection[str]) -> None:
    _remove(dictionary, set(dictionary.keys()).difference(keys))


def _remove(dictionary: Object, keys: Collection[str]) -> None:
    for key in set(dictionary.keys()).intersection(keys):
        del dictionary[key]
