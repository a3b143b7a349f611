"""Sweeping a cut-down PDF of what still leads to other pages, by whatever way it is reached."""

from collections.abc import Callable, Collection, Iterator, Sequence

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream

from scanfold.content.parts.resources import fonts_of, prune_resources

Id = tuple[int, int]

# What a part keeps of the catalogue. The rest tells of the whole stack: tags, attachments, titles.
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
# The rest of the document information, such as its title, tells of the whole stack too.
INFO_KEYS = {"/Producer", "/Creator", "/CreationDate", "/ModDate"}
# Keys of a page, and of anything, that lead to what it shares with other pages.
SHARED_PAGE_KEYS = {"/B", "/StructParents", "/DPart", "/SeparationInfo", "/Metadata", "/AF"}
SHARED_KEYS = {"/PieceInfo", "/SD"}


def sweep_only_part(pdf: pikepdf.Pdf, own: Sequence[Object], tick: Callable[[], None]) -> None:
    """Empty the pages that were left out. What belongs to no page stays."""
    _remove(pdf.Root, {"/PageLabels"})
    allowed = {one.objgen for one in own}
    for item in _reachable(pdf.trailer, tick):
        if item.objgen not in allowed and _is_on_a_page(item):
            _keep_only(item, ())


def sweep_part(pdf: pikepdf.Pdf, own: Sequence[Object], tick: Callable[[], None]) -> None:
    """Remove all that is not needed by `own`: the pages, their tree, annotations and fields."""
    layers = pdf.Root.get("/OCProperties")
    _keep_only(pdf.Root, CATALOGUE_KEYS)
    if "/Info" in pdf.trailer:  # `docinfo` would add one, which PDF/A-4 forbids
        _keep_only(pdf.docinfo, INFO_KEYS)
    allowed, reached = {one.objgen for one in own}, set()
    for item in _reachable(pdf.trailer, tick):
        reached.add(item.objgen)
        if item.objgen not in allowed and (_is_on_a_page(item) or _is_field(item)):
            _keep_only(item, ())
        else:
            _trim(item)
    if isinstance(layers, Dictionary):
        pdf.Root.OCProperties = _own_layers(layers, reached)


def _trim(item: Object) -> None:
    if item.get("/Type") == Name.Page:
        _remove(item, SHARED_PAGE_KEYS)
    if "/Subtype" in item or "/S" in item or item.get("/Type") == Name.Page:  # no list of names
        _remove(item, SHARED_KEYS)
    if "/DR" in item and ("/Fields" in item or _is_field(item) or _is_on_a_page(item)):
        item.DR = fonts_of(item.DR)  # it may be the list that all pages share
    prune_resources(item)


def _own_layers(layers: Object, reached: Collection[Id]) -> Dictionary:
    """Keep the optional layers that the part paints, each on or off as it was."""

    def own(groups: Object | None) -> Array:
        listed = (one for one in _members(groups) if isinstance(one, Dictionary))
        return Array(one for one in listed if one.objgen in reached)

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
    """Yield each dictionary and stream once. What is then removed from it is not followed."""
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
    return _members(parent) if isinstance(parent, Array) else [one for _, one in parent.items()]


def _is_on_a_page(item: Object) -> bool:
    """Whether it is a page or an annotation, to which others can refer."""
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
