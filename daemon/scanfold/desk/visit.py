"""One request from a browser that has a key: its rights, its language, and how it is answered."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, BinaryIO, cast, get_args
from urllib.parse import quote, urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse

from scanfold import __version__
from scanfold.content.review.templates import environment
from scanfold.desk import wording
from scanfold.desk.rights import Rights
from scanfold.desk.site import Site
from scanfold.disk import durable
from scanfold.disk.names import printable, spelt
from scanfold.translations import translations
from scanfold.types import Language

ACCEPTED = re.compile(r"([a-z]+)[a-z0-9-]*\s*(?:;\s*q=([01](?:\.\d*)?))?")


class RefusedError(Exception):
    """A request is answered with a page that only says why not. `text` is not yet translated."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(status, text)
        self.status = status
        self.text = text


@dataclass
class Visit:
    """What every page needs. `base` is the path that the desk's addresses begin with."""

    site: Site
    request: Request
    rights: Rights
    language: Language
    base: str

    def asked(self, name: str) -> str:
        """Return a value from the address, or "" if it has none."""
        return self.request.query_params.get(name, "").replace("\0", "").strip()

    def asked_number(self, name: str, default: int) -> int:
        """Return a number from the address."""
        return number_in(self.asked(name)) or default

    def say(self, text: str) -> str:
        """Translate a text."""
        return translations(self.language).gettext(text)

    def link(self, path: str = "", **query: object) -> str:
        """Return the address of one of our pages. Empty values are left out."""
        given = urlencode({name: value for name, value in query.items() if value}, errors="replace")
        return f"{self.base}/{path}" + (f"?{given}" if given else "")

    def redirect(self, path: str = "", **query: object) -> Response:
        """Send the browser to one of our pages."""
        return RedirectResponse(self.link(path, **query), 303)

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        """Fill a template."""
        notice = wording.NOTICES.get(self.asked("said"), "")
        values = {"link": self.link, "notice": notice and self.say(notice)} | values
        return rendered(template, self.language, status, **values)


def rendered(template: str, language: Language, status: int, **values: Any) -> Response:
    """Fill one of the desk's templates."""
    html = _environment(language).get_template(template).render(values)
    return HTMLResponse(spelt(html).encode(errors="replace"), status)


@cache
def _environment(language: Language) -> jinja2.Environment:
    made = environment(language, "scanfold.desk")
    made.globals |= {"wording": wording, "version": __version__}
    made.filters |= {"printable": printable, "grouped": wording.grouped}
    return made


def language_for(request: Request, office: Language) -> Language:
    """Return the browser's favourite among our languages, or else the office's."""
    accepted = ACCEPTED.findall(request.headers.get("accept-language", "").lower())
    weights = [(code, float(weight or 1)) for code, weight in accepted]
    ours = [(code, weight) for code, weight in weights if code in get_args(Language) and weight]
    return cast(Language, max(ours, key=lambda pair: pair[1])[0]) if ours else office


def number_in(text: str) -> int:
    """Return the small number that a text is, or 0."""
    return int(text) if re.fullmatch("[0-9]{1,6}", text) else 0


def download(file: BinaryIO, name: str, media_type: str) -> Response:
    """Send an open file as one to save. Even if it is shown, it runs no script as the desk."""

    def contents() -> Iterator[bytes]:
        with file:
            yield from durable.chunks(file)

    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(printable(name), safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    }
    return StreamingResponse(contents(), headers=headers, media_type=media_type)
