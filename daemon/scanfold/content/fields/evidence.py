"""Choosing among a field's candidates: sure above a threshold, and a guess below it.

A candidate's score is the sum of the weights, in weights.yaml, of the evidence that holds for it.
The candidates share the belief in proportion to the exponentials of their scores, together with
"none of them", which scores zero. So a field is sure only with good evidence and no close rival.
"""

import math
import operator
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from scanfold.content.fields.layout import Cell
from scanfold.field_values import FieldValue

WEIGHTS_FILE = Path(__file__).with_name("weights.yaml")
SURE = 0.8  # the belief from which a value is a field; bench/fields.py --validate measures it
SURE_BY_FIELD = {"sender": 0.85}  # it is the field that is most often wrong
WORTH_A_GUESS = 0.03  # below this belief, a value is not even offered


class Candidate:
    """A value that a field may have, with the names of those pieces of evidence that are true.

    One that is `unproven` is at most a guess, however well it scores.
    """

    def __init__(self, value: str, place: Cell | None, /, **evidence: object) -> None:
        self.value, self.place = value, place
        self.is_unproven = bool(evidence.pop("unproven", False))
        self.evidence = [name for name, holds in evidence.items() if holds]


class Choice(NamedTuple):
    """A field's best value, and all its candidates from the best to the worst."""

    found: FieldValue | None = None
    is_sure: bool = False
    ranked: tuple[Candidate, ...] = ()
    belief: float = 0

    @property
    def value(self) -> str | None:
        """The best value, whether it is sure or not."""
        return self.found.value if self.found else None


def choose(
    field: str, candidates: Iterable[Candidate], agree: Callable[[str, str], bool] = operator.eq
) -> Choice:
    """Return the best candidate. Values that `agree` with it add to its belief."""
    table = weights()[field]
    scores = {it: table["any"] + sum(table[name] for name in it.evidence) for it in candidates}
    ranked = tuple(sorted(scores, key=scores.__getitem__, reverse=True))
    odds = {candidate.value: math.exp(scores[candidate]) for candidate in reversed(ranked)}
    agreeing = sum(share for value, share in odds.items() if agree(ranked[0].value, value))
    belief = agreeing / (1 + sum(odds.values()))
    if belief < WORTH_A_GUESS:
        return Choice(ranked=ranked)
    best = ranked[0]
    page, box = None, None
    if best.place:
        x0, y0, x1, y1 = (round(edge, 1) for edge in best.place.box)
        page, box = best.place.page, (x0, y0, x1, y1)
    found = FieldValue(value=best.value, from_="page", page=page, box=box)
    is_sure = belief >= SURE_BY_FIELD.get(field, SURE) and not best.is_unproven
    return Choice(found, is_sure, ranked, belief)


@cache
def weights() -> dict[str, dict[str, float]]:
    """Return each field's weights. Of a pair in the file, the second is the fitted one."""
    tables = yaml.safe_load(WEIGHTS_FILE.read_text("utf-8"))
    return {field: {name: row[-1] for name, row in rows.items()} for field, rows in tables.items()}
