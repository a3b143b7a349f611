"""Checking by its letters' frequencies whether extracted text looks like language.

Text that does not is only suspect. `sample` then reads some of it to find out.
"""

import re
import unicodedata
from collections import Counter
from functools import cache

UNMAPPED = re.compile("[\ufffd\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\U000f0000-\U0010ffff]")
ODD_SIGNS = re.compile(r"[!\"#$%&*;<=>?@\[\\\]^`{|}~¡-¿×÷]")
# Pairs that are frequent across languages in Latin letters: 40% of prose, and 10% of a cipher.
COMMON_PAIRS = re.compile(
    "(?=er|en|in|es|re|on|te|an|st|ar|at|ti|de|or|nt|ra|al|le|ne|ri|is|it|ta|to|se|el|nd|la"
    "|co|ie|li|ro|na|as|ng|et|ed|me|ma|he|th|ch|ni|ge|ic|ou|io|un|am|ur|ia|ce|si|ka|po|ko)"
)
FREQUENT_LETTERS = {  # each set makes up 60% or more of its script's prose, and a third of a cipher
    "CYRILLIC": "оеаинтсрвлі",
    "GREEK": "αοιετσνηυράέίό",
    "ARABIC": "اليمونرتبةهدیع",
    "HEBREW": "יוהלארתמבש",
}
FREQUENT_HAN = frozenset(
    "的一是不了在人有我他这個个们中来來上大为為和国國地到以说时時要就出会會可也你对對"
    "生能而子那得于着下自之年过发发后後作里用道行所"
    "然家种事成方多经法学學如都同现当动面起看定天分还进好小部其些主理心本前开因只从实"
    "日月者意力机十公合同金号名業业社本間期数量"
)
OFTEN_MIXED = {"LATIN", "CJK", "HIRAGANA", "KATAKANA", "GREEK"}  # scripts that share fonts

LEAST_CHARACTERS = 6  # a shorter text is never suspect
LEAST_LETTERS = 16  # the frequencies of fewer letters prove nothing
SOME_UNMAPPED = 0.05  # a larger share of unmapped characters is more than a few bullets
ODD_SHARE = 0.2  # prose has a smaller share of ODD_SIGNS
MOST_OTHER_SCRIPTS = 2  # besides OFTEN_MIXED; text in more scripts has a wrong mapping
MAIN_SHARE, MAIN_LETTERS = 0.3, 8  # a script with a lower share or fewer letters is not judged


def unmapped_share(text: str) -> float:
    """Return the share of characters that are U+FFFD, control codes or for private use."""
    return len(UNMAPPED.findall(text)) / len(text) if text else 0.0


def is_suspect(text: str) -> bool:
    """Whether the characters of one font, or of one layer, are unlike any language."""
    text = "".join(text.split())
    if len(text) < LEAST_CHARACTERS:
        return False
    if unmapped_share(text) > SOME_UNMAPPED:
        return True
    if len(text) >= LEAST_LETTERS and len(ODD_SIGNS.findall(text)) > ODD_SHARE * len(text):
        return True
    by_script: dict[str, Counter[str]] = {}
    for letter, count in Counter(unicodedata.normalize("NFKC", text).lower()).items():
        if letter.isalpha():
            by_script.setdefault(script_of(letter), Counter())[letter] = count
    if len(by_script.keys() - OFTEN_MIXED) > MOST_OTHER_SCRIPTS:
        return True
    total = sum(letters.total() for letters in by_script.values())
    main = {
        script: letters
        for script, letters in by_script.items()
        if letters.total() >= max(MAIN_SHARE * total, MAIN_LETTERS)
    }
    return any(_is_unnatural(script, letters, text) for script, letters in main.items())


@cache
def script_of(letter: str) -> str:
    """Return the first word of a letter's Unicode name, such as LATIN, CJK or HANGUL."""
    return re.split("[ -]", unicodedata.name(letter, "NONE"))[0]


# Prose lies above each of these shares, and text with a wrong mapping below.
EVERYDAY_SHARE = 0.75  # of Han or Hangul characters, in the everyday part of a national set
FREQUENT_HAN_SHARE = 0.05  # of Han characters, in FREQUENT_HAN
COMMON_PAIR_SHARE = 0.22  # of pairs of Latin letters, in COMMON_PAIRS
FREQUENT_SHARE = 0.45  # of the letters of another alphabet, in FREQUENT_LETTERS

FEW_HAN = 80  # up to this many characters may be names or labels, with no frequent character
LEAST_PAIRS = 10  # the frequencies of fewer pairs prove nothing
PAIR_SAMPLE = 600  # characters in which pairs are counted


def _is_unnatural(script: str, letters: Counter[str], text: str) -> bool:
    """Whether the letters of one script have frequencies that no prose in it has."""
    total = letters.total()
    if script in ("CJK", "HANGUL"):
        frequent = sum(count for letter, count in letters.items() if letter in FREQUENT_HAN)
        everyday = sum(count for letter, count in letters.items() if _is_everyday(letter))
        if everyday < EVERYDAY_SHARE * total:
            return True
        return script == "CJK" and total > FEW_HAN and frequent < FREQUENT_HAN_SHARE * total
    if total < LEAST_LETTERS:
        return False
    if script == "LATIN":
        sample = text[:PAIR_SAMPLE].lower()
        pairs = len(re.findall("(?=[a-zß-ɏ]{2})", sample))
        common = len(COMMON_PAIRS.findall(sample))
        return pairs >= LEAST_PAIRS and common < COMMON_PAIR_SHARE * pairs
    if script in FREQUENT_LETTERS:
        return sum(letters[letter] for letter in FREQUENT_LETTERS[script]) < FREQUENT_SHARE * total
    return False


@cache
def _is_everyday(letter: str) -> bool:
    """Whether a character is in the first part of a national set, which has the common ones."""
    tiers = (("gb2312", b"\xd8"), ("big5", b"\xc7"), ("euc_jp", b"\xd0"), ("euc_kr", b"\xc9"))
    for codec, end in tiers:
        code = letter.encode(codec, "ignore")
        if len(code) == 2 and code < end:
            return True
    return False
