"""The templates that to-check/, `review` and the desk share, in one language."""

from functools import cache

import jinja2

from scanfold.translations import translations
from scanfold.types import Language


@cache
def environment(language: Language, package: str = "") -> jinja2.Environment:
    """Return our templates, behind those of a `package`. Every value is escaped."""
    loaders = [jinja2.PackageLoader(package)] if package else []
    loaders.append(jinja2.PackageLoader("scanfold.content", "review"))
    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.install_gettext_translations(translations(language), newstyle=True)  # type: ignore[attr-defined]
    made.globals["language"] = language
    return made
