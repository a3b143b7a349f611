"""The names of the months in European languages, from Babel."""

from functools import cache

from scanfold.fields.spelling import plain

LANGUAGES = (
    "de de_AT fr es it pt nl pl cs sk sl hr hu ro sv da nb fi is et lv lt tr ca ru uk bg sr el"
)
SHORTEST_NAME = 3  # letters


def months_named(word: str) -> frozenset[int]:
    """Return the months that a word may name: listopad is October in Zagreb, November in Prague."""
    name = plain(word)
    return _names("en en_GB").get(name) or _names(LANGUAGES).get(name, frozenset())


@cache
def _names(languages: str) -> dict[str, frozenset[int]]:
    from babel.dates import get_month_names

    found: dict[str, frozenset[int]] = {}
    for language in languages.split():
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for month, written in get_month_names(width, context, language).items():
                    # Catalan puts "de" or "d’" before the name.
                    name = plain(written.replace("’", " ").split()[-1].rstrip("."))
                    if len(name) >= SHORTEST_NAME:
                        found[name] = found.get(name, frozenset()) | {month}
    return found
