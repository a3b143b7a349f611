"""Matching the label words of words.yaml. Every field reads its labels through `read_label`."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import yaml
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from scanfold.content.fields.spelling import SQUARE, count_letters, digits_of, plain

SHORTEST_TELLING = 5  # letters; a shorter phrase, or one a letter away from it, is often another
STRAY_LETTERS = 3  # so few letters are a currency, a weekday or a speck, and not a word
ONE_OF_A_KIND = 10  # letters; so long a phrase is recognised, misread, in any document
# A Chinese, Japanese or Korean character is a word. OCR gives "!" or "1" for a thin letter.
WORD = re.compile(
    rf"\([株有주]\)|[{SQUARE}#]|[^\W\d_{SQUARE}](?:[^\W\d_{SQUARE}]|[!°]|(?<=[a-z])1+(?![\d.,]))*"
)
LOOK_ALIKES = str.maketrans("l!1łø°", "iiiioo")


# words.yaml explains these.
Meaning = Literal[
    "date", "number", "own", "other", "aside", "made_on", "due", "invoice", "credit_note",
    "reminder", "receipt", "statement", "contract", "form", "other_kind", "reminder_phrase",
    "statement_phrase", "contract_phrase", "form_phrase", "heading", "paper", "total", "final",
    "amount", "part", "tax", "including", "payment", "change", "sender", "addressee", "honorific",
    "addressed", "greeting", "salutation", "closing", "name", "legal_form", "body", "bank", "debit",
    "street", "phone", "tax_id", "contact", "subject", "filler",
]  # fmt: skip
Meanings = frozenset[Meaning]
Languages = frozenset[str]
CITING: Meanings = frozenset({"credit_note", "reminder"})  # these name the invoice they are about
BILLS: Meanings = frozenset({*CITING, "invoice", "receipt"})
TITLES: Meanings = frozenset({*BILLS, "statement", "contract", "form", "other_kind"})


class Phrase(NamedTuple):
    """A phrase of the vocabulary, and its place in a line."""

    start: int
    end: int
    key: str
    meanings: Meanings


class Label(NamedTuple):
    """What the words at a value mean, and where they stand."""

    meanings: Meanings = frozenset()
    unknown: int = 0  # letters of words that are not in the vocabulary
    # "further" is beyond another value in the row, and "column" is above several values.
    side: Literal["beside", "further", "above", "column"] | None = None

    @property
    def is_whole(self) -> bool:
        """Whether all its words are known. "Date of loss" is not the label "Date"."""
        return bool(self.meanings) and self.unknown <= STRAY_LETTERS

    def has(self, *meanings: Meaning) -> bool:
        """Whether it has any of these meanings."""
        return not self.meanings.isdisjoint(meanings)


@lru_cache(maxsize=8192)
def read_label(text: str, languages: Languages) -> Label:
    """Return what a whole label means, even if one of its letters is misread."""
    phrases = phrases_in(text, languages)
    meanings = {meaning for phrase in phrases for meaning in phrase.meanings}
    unknown = [
        word[0]
        for word in WORD.finditer(text)
        if not any(phrase.start <= word.start() < phrase.end for phrase in phrases)
    ]
    if unknown and (whole := _misread(_key(text), languages)):
        return Label(whole | meanings)
    for word in unknown:
        if corrected := _misread(_key(word), languages):
            unknown.remove(word)
            meanings |= corrected
            break
    return Label(frozenset(meanings), count_letters("".join(unknown)))


@lru_cache(maxsize=8192)
def phrases_in(text: str, languages: Languages | None) -> tuple[Phrase, ...]:
    """Return a text's phrases in some languages, or in all. Of two that overlap, the longer."""
    vocabulary, beginnings = _vocabulary(languages), _beginnings()
    words = list(WORD.finditer(text))
    found: list[Phrase] = []
    for first, word in enumerate(words):
        if found and word.start() < found[-1].end:
            continue
        key, longest = "", []
        for last in words[first:]:
            key += _outline(last[0])
            if key not in beginnings or digits_of(text[word.end() : last.start()]):
                break
            if key in vocabulary:
                longest = [Phrase(word.start(), last.end(), key, vocabulary[key])]
        found += longest
    return tuple(found)


def count_languages(lines: Iterable[str]) -> Counter[str]:
    """Return how many different telling phrases each language has in some lines, but English.

    A phrase that several languages share counts for the one with the most.
    """
    keys = {phrase.key for line in lines for phrase in phrases_in(line, None)}
    spoken = [
        {language for language, _ in _senses()[key]}
        for key in keys
        if count_letters(key) >= SHORTEST_TELLING or not key.isascii()
    ]
    foreign = [sorted(names) for names in spoken if "en" not in names]
    counts = Counter(name for names in foreign for name in names)
    return Counter(max(names, key=counts.__getitem__) for names in sorted(foreign))


@lru_cache(maxsize=8192)
def _misread(key: str, languages: Languages) -> Meanings:
    """Return the meanings of the phrase that differs in one letter, which in Hangul is a jamo."""
    spelt = unicodedata.normalize("NFD", key)
    known = _spellings(languages, len(spelt))
    near = process.extract(spelt, list(known), scorer=Levenshtein.distance, score_cutoff=1)
    return frozenset.intersection(*(known[found[0]] for found in near)) if near else frozenset()


@lru_cache(maxsize=1024)
def _spellings(languages: Languages, length: int) -> dict[str, Meanings]:
    known = _vocabulary(None if length >= ONE_OF_A_KIND else languages)
    lengths = range(max(SHORTEST_TELLING, length - 1), length + 2)
    spelt = ((unicodedata.normalize("NFD", key), meanings) for key, meanings in known.items())
    return {key: meanings for key, meanings in spelt if len(key) in lengths}


@lru_cache(maxsize=8192)
def _outline(word: str) -> str:
    return plain(word).translate(LOOK_ALIKES)


def _key(text: str) -> str:
    return "".join(map(_outline, WORD.findall(text)))


@lru_cache(maxsize=64)
def _vocabulary(languages: Languages | None) -> dict[str, Meanings]:
    """A legal form counts in every language, since firms write abroad under their own names."""
    found = {
        key: frozenset(
            meaning
            for language, meaning in senses
            if languages is None or language in languages or meaning == "legal_form"
        )
        for key, senses in _senses().items()
    }
    return {key: meanings for key, meanings in found.items() if meanings}


@cache
def _beginnings() -> frozenset[str]:
    return frozenset(key[: end + 1] for key in _senses() for end in range(len(key)))


@cache
def _senses() -> dict[str, set[tuple[str, Meaning]]]:
    text = Path(__file__).with_name("words.yaml").read_text("utf-8")
    senses: dict[str, set[tuple[str, Meaning]]] = defaultdict(set)
    for language, lists in yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)).items():
        for names, phrases in lists.items():
            for phrase in phrases.split(","):
                senses[_key(phrase)] |= {(language, name) for name in names.split()}
    return dict(senses)
