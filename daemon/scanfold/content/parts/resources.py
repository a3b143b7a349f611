"""Leaving a page only the resources that it uses. Scanners list all pictures in one place."""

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
IMPLIED = {("/ColorSpace", name) for name in ("/DefaultGray", "/DefaultRGB", "/DefaultCMYK")}


def prune_resources(owner: Object) -> None:
    """Give a page, or anything else that paints, a list of only what it names."""
    resources = owner.get("/Resources")
    if not isinstance(resources, Dictionary) or not _paints(owner):
        return
    used, waiting = set(IMPLIED), [owner, *_without_resources(_looks(owner))]
    while waiting:
        for kind, name in set(_uses_of(waiting.pop())) - used:
            used.add((kind, name))
            item = _listed(resources, kind).get(name)
            if kind == "/ExtGState":
                item = _listed(item, "/SMask").get("/G")
            waiting += _without_resources([item])
    pruned = Dictionary()
    for kind in set(KIND_OF_OPERATOR.values()).intersection(resources.keys()):
        pruned[kind] = _only(_listed(resources, kind), {one for its, one in used if its == kind})
    owner.Resources = pruned


def _without_resources(items: Iterable[Object | None]) -> list[Object]:
    """Return those that list none of their own, and so draw on their owner's."""
    drawings = (one for one in items if isinstance(one, Dictionary | Stream))
    return [one for one in drawings if not _listed(one, "/Resources")]


def _looks(page: Object) -> Iterator[Object]:
    """Yield how each annotation looks, in each of its states."""
    listed = page.get("/Annots")
    for annotation in listed.as_list() if isinstance(listed, Array) else ():
        for key, look in _listed(annotation, "/AP").items():
            yield from [look] if isinstance(look, Stream) else _listed(annotation.AP, key).values()


def fonts_of(resources: Object | None) -> Dictionary:
    """Return resources with only these ones' plain fonts, which is all that a field needs."""
    fonts = _listed(resources, "/Font")
    plain = {name for name, font in fonts.items() if not _paints(font)}
    return Dictionary(Font=_only(fonts, plain))


def _listed(owner: Object | None, key: str) -> dict[str, Object]:
    """Return the entries of the dictionary under a key, or none if there is junk."""
    listed = owner.get(key) if isinstance(owner, Dictionary | Stream) else None
    items = listed.items() if isinstance(listed, Dictionary) else ()
    return {name: item for name, item in items if item is not None}


def _only(listed: dict[str, Object], names: set[str]) -> Dictionary:
    """Copy key by key, as the constructor refuses a name that is not UTF-8."""
    kept = Dictionary()
    for name in names.intersection(listed):
        kept[name] = listed[name]
    return kept


def _paints(item: Object) -> bool:
    """Whether it is a page, a form, a tile, or a font whose letters are drawings."""
    if isinstance(item, Dictionary):
        return item.get("/Subtype") == Name.Type3 or item.get("/Type") == Name.Page
    is_data = isinstance(item, Stream) and ("/Width" in item or "/ShadingType" in item)
    return isinstance(item, Stream) and not is_data


def _uses_of(item: Object) -> Iterator[Use]:
    if not _paints(item):
        yield from _colour_spaces_of(item)
    elif item.get("/Subtype") == Name.Type3:
        for letter in _listed(item, "/CharProcs").values():
            yield from _uses_of(letter) if isinstance(letter, Stream) else ()
    else:
        drawing = item if isinstance(item, Stream) else pikepdf.Page(item)
        for step in pikepdf.parse_content_stream(drawing):
            if isinstance(step, pikepdf.ContentStreamInlineImage):
                yield from _colour_spaces_of(step.iimage.obj)
            elif kind := KIND_OF_OPERATOR.get(step.operator.unparse().decode("latin-1")):
                yield from ((kind, _key(one)) for one in step.operands if isinstance(one, Name))


def _colour_spaces_of(picture: Object) -> Iterator[Use]:
    space = picture.get("/ColorSpace")
    for one in space if isinstance(space, Array) else [space]:
        if isinstance(one, Name):
            yield "/ColorSpace", _key(one)


def _key(name: Name) -> str:
    return bytes(name).decode(errors="surrogateescape")  # as keys are spelt
