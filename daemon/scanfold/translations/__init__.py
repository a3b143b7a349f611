"""What the desk and the pages in to-check/ say in other languages: one .po file for each."""

import gettext
import io
from functools import cache
from importlib.resources import files

from scanfold.types import Language


@cache
def translations(language: Language) -> gettext.NullTranslations:
    """Return a language's texts. Its .po file is compiled in memory, with no build step."""
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (files(__name__) / f"{language}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def marked(text: str) -> str:
    """Mark a text for the translators. It is translated later, when its reader is known."""
    return text
