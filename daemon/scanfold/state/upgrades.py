"""Upgrading records that an earlier release wrote, one format at a time.

A record is upgraded whenever it is read, and is saved in the new format at its next change.
"""

from scanfold.disk.records import Upgrades, Values
from scanfold.messages import Unpaired
from scanfold.model import PartKind


def _arrival_from_2(old: Values) -> Values:
    """Turn an arrival of format 2 into format 3.

    Format 2 had separate fields for a retry, and marked some states by special values.
    """
    new = dict(old)
    replaces, redo = old.get("replaces"), old.get("redo")
    if replaces or redo:
        new["retry"] = {"replaces": replaces, "redo": redo}
    if pairing := old.get("pairing"):
        new["pairing"] = pairing | {"why_alone": _reason(pairing["why_not"])}
    if plan := old.get("plan"):
        parts = [_part(part) for part in plan["parts"]]
        if replaces and not plan["continues"]:
            parts[0]["replaces"] = 0
        new["plan"] = plan | {"parts": parts, "supersedes": plan["continues"] or None}
    new["deliveries"] = [
        None if delivery["name"] == "forgotten.pdf" else delivery for delivery in old["deliveries"]
    ]
    return new


def _part(old: Values) -> Values:
    """Give a part of format 2 its `kind`, and rename `earlier` to `replaces`."""
    kind = PartKind.PAGES if old["pages"] else PartKind.WHOLE_FILE
    return old | {
        "kind": PartKind.ALREADY_OUT if old["is_out"] else kind,
        "replaces": old["earlier"],
    }


def _reason(words: str) -> Values | None:
    """Turn the sentence that said why two halves were not merged into a code with values."""
    if not words:
        return None
    if words == "The copy of its backs was damaged.":
        return {"code": Unpaired.BACKS_DAMAGED.name, "values": {}}
    return {"code": Unpaired.NOT_MERGEABLE.name, "values": {"reason": words}}


ARRIVAL: Upgrades = {2: _arrival_from_2}
