"""From a Tesseract network's scores to letters. Where they are unclear, known words are likelier.

The network names a code, or a blank, at each step. A code counts once, however many steps it lasts.
"""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from scanfold.content.ocr.graphs import Floats
from scanfold.content.ocr.lines import mirrored
from scanfold.content.ocr.numbers import MISGROUPED
from scanfold.content.ocr.traineddata import SPACE, Language

CLEAR = 0.89  # if each step of a stretch has this likelihood, no other spelling can win
KNOWN_ODDS = 8  # how much likelier a known word is than any other string
WHOLE_ODDS = 500  # and how much likelier whole letters are than codes that make none
HOPELESS = 0.8  # a stretch whose steps are less likely on average is no writing of this language
KEPT = 8  # spellings that are followed at once
FIGURES = re.compile(r"[\d\W]*")
CORE = re.compile(r"\w(?:.*\w)?")  # a word without the punctuation around it

Path = npt.NDArray[np.intp]  # a code for each step
_Trail = tuple[float, tuple[int, ...]]  # the likelihood of a path so far, and its codes


class Letter(NamedTuple):
    """A letter or a space, as the network saw it."""

    text: str
    step: int  # at which it first did
    doubt: float  # the negative logarithm of its likelihood


class _Spelling(NamedTuple):
    text: str
    begun: tuple[int, ...]  # the codes so far of a letter that takes several
    code: int  # at the latest step


def letters(scores: Floats, language: Language) -> list[Letter]:
    """Return the likeliest letters of a line, from the left."""
    path = scores.argmax(axis=1)
    likelihoods = _likelihoods(scores, path, language.blank)
    is_unclear = likelihoods < CLEAR
    if is_unclear.any():
        spaces = np.flatnonzero(scores[:, SPACE] >= CLEAR).tolist()
        for start, end in pairwise([-1, *spaces, len(path)]):
            stretch = slice(start + 1, end)
            if is_unclear[stretch].any() and likelihoods[stretch].mean() > HOPELESS:
                path[stretch] = _respelt(path[stretch], scores[stretch], language)
        likelihoods = _likelihoods(scores, path, language.blank)
    return _along(path, likelihoods, language)


def is_known(word: str, language: Language) -> bool:
    """Whether a word is a number or in the language's dictionary, in any of the usual cases."""
    core = CORE.search(word)
    if core is None or FIGURES.fullmatch(word):
        return not MISGROUPED.search(word)
    text = mirrored(core[0])  # the dictionary spells Arabic and Hebrew from the right
    has_usual_case = text.isupper() or text.istitle()
    return text in language.words or (has_usual_case and text.lower() in language.words)


def _likelihoods(scores: Floats, path: Path, blank: int) -> Floats:
    """Sum up, for each step, the scores of the codes that would give the same text there."""
    framed = np.concatenate([[blank], path, [blank]])
    before, after, steps = framed[:-2], framed[2:], np.arange(len(path))
    is_blank = path == blank
    is_spare = is_blank & (before != after)  # unlike a blank between equal codes
    is_edge = ~is_blank & ((path == before) != (path == after))  # of a code that lasts
    may_move = is_spare | is_edge
    total: Floats = scores[steps, path]
    total += scores[:, blank] * is_edge
    for neighbour in (before, after):
        total += scores[steps, neighbour] * (may_move & (neighbour != path) & (neighbour != blank))
    return total


def _along(path: Path, likelihoods: Floats, language: Language) -> list[Letter]:
    """Return the letters of a path. Each bears the doubts of all steps since the one before."""
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    doubts = np.add.reduceat(-np.log(likelihoods), starts).tolist()
    found: list[Letter] = []
    begun: tuple[int, ...] = ()
    first_step, total = 0, 0.0
    for step, code, doubt in zip(starts.tolist(), path[starts].tolist(), doubts, strict=True):
        total += doubt
        if code == language.blank:
            continue
        if (*begun, code) not in language.beginnings:
            begun = ()
        if not begun:
            first_step = step
        begun = (*begun, code)
        if begun in language.letters:
            found.append(Letter(language.letters[begun], first_step, total))
            begun, total = (), 0.0
    if found:
        found[-1] = found[-1]._replace(doubt=found[-1].doubt + total)
    return found


def _respelt(path: Path, scores: Floats, language: Language) -> Sequence[int]:
    """Return a path that spells whole letters and known words, if one is likely enough."""
    spelling: _Spelling | None = _Spelling("", (), language.blank)
    for code, _ in groupby(path.tolist()):
        spelling = spelling and _continued(spelling, code, language)
    if spelling is None or spelling.begun:
        return _likeliest(scores, WHOLE_ODDS, language)
    if _prior(spelling, language) < KNOWN_ODDS:
        return _likeliest(scores, KNOWN_ODDS, language)
    return list(path)


def _likeliest(scores: Floats, odds: float, language: Language) -> tuple[int, ...]:
    """Follow, step by step, the spellings that are within some odds of the likeliest."""
    relative = scores / scores.max(axis=1, keepdims=True)
    options: list[list[tuple[float, int]]] = [[] for _ in scores]
    for step, code in np.argwhere(relative > 1 / odds).tolist():
        options[step].append((float(relative[step, code]), code))
    kept: dict[_Spelling, _Trail] = {_Spelling("", (), language.blank): (1.0, ())}
    for choices, repeats in groupby(options):
        steps = len(list(repeats))  # several are equal only where one code is certain
        kept = _with_step(kept, sorted(choices, reverse=True), steps, odds, language)
        if not kept:
            return tuple(scores.argmax(axis=1))
    best = max(kept, key=lambda spelling: kept[spelling][0] * _prior(spelling, language))
    return kept[best][1]


def _with_step(
    kept: dict[_Spelling, _Trail],
    choices: list[tuple[float, int]],
    steps: int,
    odds: float,
    language: Language,
) -> dict[_Spelling, _Trail]:
    """Continue each spelling by each code, both likeliest first, and keep the best few."""
    longer: dict[_Spelling, _Trail] = {}
    floor = 0.0
    for spelling, (likelihood, path) in kept.items():
        for score, code in choices:
            if likelihood * score <= floor:
                break
            new = _continued(spelling, code, language)
            if new and (new not in longer or longer[new][0] < likelihood * score):
                longer[new] = likelihood * score, path + (code,) * steps
                floor = max(floor, likelihood * score / odds)
    ranked = sorted(longer.items(), key=itemgetter(1), reverse=True)[:KEPT]
    return {spelling: trail for spelling, trail in ranked if trail[0] > floor}


def _continued(spelling: _Spelling, code: int, language: Language) -> _Spelling | None:
    """Add a step to a spelling. Return None if no letter has such codes."""
    if code == spelling.code:
        return spelling
    if code == language.blank:
        return _Spelling(spelling.text, spelling.begun, code)
    codes = (*spelling.begun, code)
    if codes in language.letters:
        return _Spelling(spelling.text + language.letters[codes], (), code)
    return _Spelling(spelling.text, codes, code) if codes in language.beginnings else None


def _prior(spelling: _Spelling, language: Language) -> float:
    if spelling.begun:
        return 1 / WHOLE_ODDS
    is_all_known = all(is_known(word, language) for word in spelling.text.split())
    return KNOWN_ODDS if is_all_known else 1
