"""Does extracted text look like language? Only a reason to look closer, never a verdict."""

import re
import unicodedata
from collections import Counter
from functools import cache

UNMAPPED = re.compile("[\ufffd\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\U000f0000-\U0010ffff]")
ODD_SIGNS = re.compile(r"[!\"#$%&*;<=>?@\[\\\]^`{|}~¡-¿×÷]")
# Pairs that are frequent across languages in Latin letters: they make up 40% of prose, and 10% of a cipher.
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
    "的一是不了在人有我他这個个们中来來上大为為和国國地到以说时時要就出会會可也你对對生能而子那得于着下自之年过发发后後作里用道行所"
    "然家种事成方多经法学學如都同现当动面起看定天分还进好小部其些主理心本前开因只从实日月者意力机十公合同金号名業业社本間期数量"
)
LEAST_LETTERS = 16  # fewer say nothing


def unmapped_share(text: str) -> float:
    return len(UNMAPPED.findall(text)) / len(text) if text else 0.0


def is_suspect(text: str) -> bool:
    """Judge the characters of one font, or of one layer."""
    text = "".join(text.split())
    if len(text) < 6:
        return False
    if unmapped_share(text) > 0.05 or (
        len(text) >= LEAST_LETTERS and len(ODD_SIGNS.findall(text)) > 0.2 * len(text)
    ):
        return True
    by_script: dict[str, Counter[str]] = {}
    for letter, count in Counter(unicodedata.normalize("NFKC", text).lower()).items():
        if letter.isalpha():
            by_script.setdefault(script_of(letter), Counter())[letter] = count
    if len(by_script.keys() - {"LATIN", "CJK", "HIRAGANA", "KATAKANA", "GREEK"}) > 2:
        return True
    total = sum(letters.total() for letters in by_script.values())
    main = {
        script: letters
        for script, letters in by_script.items()
        if letters.total() >= max(0.3 * total, 8)
    }
    return any(_is_unnatural(script, letters, text) for script, letters in main.items())


@cache
def script_of(letter: str) -> str:
    return re.split("[ -]", unicodedata.name(letter, "NONE"))[0]


def _is_unnatural(script: str, letters: Counter[str], text: str) -> bool:
    total = letters.total()
    if script in ("CJK", "HANGUL"):
        frequent = sum(count for letter, count in letters.items() if letter in FREQUENT_HAN)
        everyday = sum(count for letter, count in letters.items() if _is_everyday(letter))
        return everyday < 0.75 * total or (
            script == "CJK" and total > 80 and frequent < 0.05 * total
        )
    if total < LEAST_LETTERS:
        return False
    if script == "LATIN":
        pairs = len(re.findall("(?=[a-zß-ɏ]{2})", sample := text[:600].lower()))
        return pairs >= 10 and len(COMMON_PAIRS.findall(sample)) < 0.22 * pairs
    if script in FREQUENT_LETTERS:
        return sum(letters[letter] for letter in FREQUENT_LETTERS[script]) < 0.45 * total
    return False


@cache
def _is_everyday(letter: str) -> bool:
    """The national character sets list their everyday characters first."""
    tiers = (("gb2312", b"\xd8"), ("big5", b"\xc7"), ("euc_jp", b"\xd0"), ("euc_kr", b"\xc9"))
    return any(
        len(code := letter.encode(codec, "ignore")) == 2 and code < end for codec, end in tiers
    )
