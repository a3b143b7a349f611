"""Leaving a page only the resources that it uses.

Some scanners list the pictures of all pages in one dictionary, which every page shares.
"""

from collections.abc import Iterable, Iterator

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream

Use = tuple[str, str]  # a kind of resource, and its name

KIND_OF_OPERATOR = {
    "Do": "/XObject",
    "Tf": "/Font",
    "gs": "/ExtGState",
    "sh": "/Shading",
    "scn": "/Pattern",
    "SCN": "/Pattern",
    "cs": "/ColorSpace",
    "CS": "/ColorSpace",
    "BDC": "/Properties",
    "DP": "/Properties",
}
# These apply without being named by any operator.
ALWAYS_USED = {("/ColorSpace", name) for name in ("/DefaultGray", "/DefaultRGB", "/DefaultCMYK")}


def prune_resources(owner: Object) -> None:
    """Replace the resources of a page, or of anything else that paints, by those that it uses."""
    resources = owner.get("/Resources")
    if not isinstance(resources, Dictionary) or not _paints(owner):
        return
    used, waiting = set(ALWAYS_USED), [owner, *_without_resources(_appearances(owner))]
    while waiting:
        for kind, name in set(_uses_of(waiting.pop())) - used:
            used.add((kind, name))
            item = _look_up(resources, kind, name)
            if kind == "/ExtGState":
                item = _look_up(item, "/SMask", "/G")
            waiting += _without_resources([item])
    pruned = Dictionary()
    for kind in set(KIND_OF_OPERATOR.values()).intersection(resources.keys()):
        pruned[kind] = _subset(resources, kind, (name for of_kind, name in used if of_kind == kind))
    owner.Resources = pruned


def fonts_of(resources: Object | None) -> Dictionary:
    """Return resources with only the ordinary fonts of these, which is all that a field needs."""
    ordinary = (name for name, font in _entries(resources, "/Font").items() if not _paints(font))
    return Dictionary(Font=_subset(resources, "/Font", ordinary))


def _without_resources(items: Iterable[Object | None]) -> list[Object]:
    """Return the items that have no resources of their own, and so use their owner's."""
    drawings = (item for item in items if isinstance(item, Dictionary | Stream))
    return [drawing for drawing in drawings if not _entries(drawing, "/Resources")]


def _appearances(page: Object) -> Iterator[Object]:
    """Yield the streams that draw a page's annotations, in each of their states."""
    listed = page.get("/Annots")
    for annotation in listed.as_list() if isinstance(listed, Array) else ():
        for key, appearance in _entries(annotation, "/AP").items():
            if isinstance(appearance, Stream):
                yield appearance
            else:
                yield from _entries(annotation.AP, key).values()


def _entries(owner: Object | None, key: str) -> dict[str, Object]:
    """Return the entries of the dictionary under a key, or none if there is junk."""
    listed = owner.get(key) if isinstance(owner, Dictionary | Stream) else None
    items = listed.items() if isinstance(listed, Dictionary) else ()
    return {name: item for name, item in items if item is not None}


def _look_up(owner: Object | None, key: str, name: str) -> Object | None:
    """Return one entry of the dictionary under a key, without reading all of its entries."""
    listed = owner.get(key) if isinstance(owner, Dictionary | Stream) else None
    # `get` would refuse a name that is not UTF-8.
    return listed[name] if isinstance(listed, Dictionary) and name in listed else None


def _subset(resources: Object | None, kind: str, names: Iterable[str]) -> Dictionary:
    """Copy some resources of one kind. The constructor would refuse a name that is not UTF-8."""
    kept = Dictionary()
    for name in names:
        if (item := _look_up(resources, kind, name)) is not None:
            kept[name] = item
    return kept


def _paints(item: Object) -> bool:
    """Whether an object is a page, a form, a tiling pattern, or a font of drawn letters."""
    if isinstance(item, Dictionary):
        return item.get("/Subtype") == Name.Type3 or item.get("/Type") == Name.Page
    is_data = isinstance(item, Stream) and ("/Width" in item or "/ShadingType" in item)
    return isinstance(item, Stream) and not is_data


def _uses_of(item: Object) -> Iterator[Use]:
    """Yield the resources that an object names."""
    if not _paints(item):
        yield from _colour_spaces_of(item)
    elif item.get("/Subtype") == Name.Type3:
        for letter in _entries(item, "/CharProcs").values():
            yield from _uses_of(letter) if isinstance(letter, Stream) else ()
    else:
        drawing = item if isinstance(item, Stream) else pikepdf.Page(item)
        for step in pikepdf.parse_content_stream(drawing):
            if isinstance(step, pikepdf.ContentStreamInlineImage):
                yield from _colour_spaces_of(step.iimage.obj)
            elif kind := KIND_OF_OPERATOR.get(step.operator.unparse().decode("latin-1")):
                yield from ((kind, _key(name)) for name in step.operands if isinstance(name, Name))


def _colour_spaces_of(picture: Object) -> Iterator[Use]:
    space = picture.get("/ColorSpace")
    for name in space if isinstance(space, Array) else [space]:
        if isinstance(name, Name):
            yield "/ColorSpace", _key(name)


def _key(name: Name) -> str:
    """Spell a name as pikepdf spells the keys of a dictionary."""
    return bytes(name).decode(errors="surrogateescape")
