"""Finding the label words of words.yaml in a line of text."""

from enum import StrEnum, auto
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml

from scanfold.content.fields.spelling import WORD, has_digit, outline

SHORTEST_INEXACT = 9  # letters; a shorter word with one letter changed is often another word


class Meaning(StrEnum):
    """What a label says about its line, or about the value beside it."""

    OWN_DATE = auto()  # the date of this document
    DATE = auto()  # a date, not saying of what
    MADE_ON = auto()  # leads to a contract's date, within a sentence
    OTHER_DATE = auto()  # a due, delivery or birth date
    INVOICE_NUMBER = auto()
    DOCUMENT_NUMBER = auto()  # gives way to an invoice number
    NUMBER = auto()  # a number, not saying of what
    TITLE = auto()  # a kind of document, which its number may follow
    HEADING = auto()  # any other word that no sender's name has
    KIND_OF_PAPER = auto()  # follows the sender's name in an official letterhead
    GRAND_TOTAL = auto()
    TOTAL = auto()  # gives way to a grand total
    PART = auto()  # makes a total a partial one, or a count
    TAX = auto()
    INCLUDING = auto()
    PAYMENT = auto()  # a means of payment
    SENDER = auto()
    ADDRESSEE = auto()
    HONORIFIC = auto()  # stands before the addressee's name
    ADDRESSED = auto()  # stands after the addressee's name
    SALUTATION = auto()
    CLOSING = auto()  # ends a letter, above the signature
    NAME = auto()  # the name of either party
    LEGAL_FORM = auto()
    BODY = auto()  # a kind of institution or business
    BANK = auto()
    STREET = auto()
    CONTACT = auto()  # leads to a telephone, tax or register number


PARTIES = (Meaning.SENDER, Meaning.ADDRESSEE)


class Label(NamedTuple):
    """A phrase of the vocabulary, and its place in a line."""

    start: int
    end: int
    meanings: frozenset[Meaning]
    languages: frozenset[str]


class _Vocabulary(NamedTuple):
    phrases: dict[str, Label]
    beginnings: frozenset[str]
    blurred: dict[str, str]  # the long phrases, by their spellings with one letter unknown


def labels_in(text: str) -> list[Label]:
    """Return the labels in a text, from left to right. Of two that overlap, the longer counts."""
    phrases, beginnings, _ = _vocabulary()
    matches = list(WORD.finditer(text))
    words = [_corrected(match[0]) for match in matches]
    found: list[Label] = []
    taken = 0
    for first, word in enumerate(words):
        if first < taken or word not in beginnings:
            continue
        key, longest = "", None
        for last in range(first, len(words)):
            key += words[last]
            if key not in beginnings:
                break
            if key in phrases:
                longest, taken = phrases[key], last + 1
            if has_digit(text[matches[last].end() : matches[last].end() + 2]):
                break
        if longest:
            found.append(
                longest._replace(start=matches[first].start(), end=matches[taken - 1].end())
            )
    return found


@lru_cache(maxsize=4096)
def _corrected(written: str) -> str:
    """Return a word's outline, or that of a long label from which it differs in one letter."""
    word, vocabulary = outline(written), _vocabulary()
    if word in vocabulary.beginnings:
        return word
    known = (vocabulary.blurred[one] for one in _blurs(word) if one in vocabulary.blurred)
    return next(known, word)


def _blurs(word: str) -> list[str]:
    if len(word) < SHORTEST_INEXACT:
        return []
    return [f"{word[:at]}?{word[at + 1 :]}" for at in range(len(word))]


@cache
def _vocabulary() -> _Vocabulary:
    text = Path(__file__).with_name("words.yaml").read_text("utf-8")
    languages = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    phrases: dict[str, Label] = {}
    unknown = Label(0, 0, frozenset(), frozenset())
    for language, kinds in languages.items():
        for kind, listed in kinds.items():
            for phrase in listed.split(","):
                key = "".join(map(outline, WORD.findall(phrase)))
                known = phrases.get(key, unknown)
                meanings = known.meanings | {Meaning(kind)}
                phrases[key] = Label(0, 0, meanings, known.languages | {language})
    beginnings = frozenset(key[: end + 1] for key in phrases for end in range(len(key)))
    blurred = {blur: key for key in phrases for blur in _blurs(key)}
    return _Vocabulary(phrases, beginnings, blurred)
