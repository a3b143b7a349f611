"""Leaving a page only the resources that it uses. Scanners list all pictures in one place."""

import pikepdf
from pikepdf import Dictionary, Name, Object, Stream

KINDS = ("/XObject", "/Font", "/Pattern", "/Shading", "/ExtGState", "/Properties")


def prune_resources(page: Object) -> None:
    """Prune a page's resources, and those of all that it paints."""
    seen: set[tuple[int, int]] = set()
    _prune(page, seen)
    for annotation in page.get("/Annots", []):
        looks = annotation.get("/AP") if isinstance(annotation, Dictionary) else None
        for look in _values(looks):
            for stream in [look] if isinstance(look, Stream) else _values(look):
                _prune_painted(stream, seen)


def fonts_of(resources: Object | None) -> Dictionary:
    """Return resources with only these ones' plain fonts, which is all that a field needs."""
    listed = resources.get("/Font") if isinstance(resources, Dictionary) else None
    if not isinstance(listed, Dictionary):
        return Dictionary(Font=Dictionary())
    plain = {key for key, one in listed.items() if not _is_drawing(one)}
    return Dictionary(Font=_only(listed, plain))


def _prune(owner: Object, seen: set[tuple[int, int]]) -> None:
    resources = owner.get("/Resources")
    if not isinstance(resources, Dictionary):
        return
    used = _names_in(owner)
    looked_into: set[str] = set()
    while used != looked_into:  # a form without resources draws on its owner's
        more = used - looked_into
        looked_into |= more
        for item in _named(resources, more):
            if _is_drawing(item) and "/Resources" not in item:
                used |= _names_in(item)
    pruned = Dictionary(dict(resources.items()))
    for kind in KINDS:
        listed = resources.get(kind)
        if isinstance(listed, Dictionary):
            pruned[kind] = _only(listed, used)
    owner.Resources = pruned
    for item in _named(pruned, used):
        mask = item.get("/SMask")
        _prune_painted(mask.get("/G") if isinstance(mask, Dictionary) else item, seen)


def _only(listed: Dictionary, names: set[str]) -> Dictionary:
    """Copy key by key, as the constructor refuses a name that is not UTF-8."""
    kept = Dictionary()
    for key, item in listed.items():
        if key in names and item is not None:
            kept[key] = item
    return kept


def _prune_painted(item: Object | None, seen: set[tuple[int, int]]) -> None:
    if item is not None and _is_drawing(item) and item.objgen not in seen:
        if item.is_indirect:
            seen.add(item.objgen)
        _prune(item, seen)


def _is_drawing(item: Object) -> bool:
    if isinstance(item, Dictionary):
        return item.get("/Subtype") == Name.Type3  # a font whose letters are drawings
    return isinstance(item, Stream) and item.get("/Subtype") != Name.Image


def _named(resources: Object, names: set[str]) -> list[Object]:
    lists = (resources.get(kind) for kind in KINDS)
    return [
        item
        for listed in lists
        if isinstance(listed, Dictionary)
        for key, item in listed.items()
        if key in names and isinstance(item, Dictionary | Stream)
    ]


def _values(dictionary: Object | None) -> list[Object]:
    return [one for _, one in dictionary.items()] if isinstance(dictionary, Dictionary) else []


def _names_in(owner: Object) -> set[str]:
    if owner.get("/Subtype") == Name.Type3:
        letters = (one for one in _values(owner.get("/CharProcs")) if isinstance(one, Stream))
        return {name for letter in letters for name in _names_in(letter)}
    drawing = owner if isinstance(owner, Stream) else pikepdf.Page(owner)
    operands = (step.operands for step in pikepdf.parse_content_stream(drawing))
    names = (one for each in operands for one in each if isinstance(one, Name))
    return {bytes(name).decode(errors="surrogateescape") for name in names}  # as keys are spelt
