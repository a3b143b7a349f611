"""Letting a request in: its host, its origin, its size and its keys. Then a page answers it."""

import hmac
import time
import traceback
from collections.abc import Awaitable, Callable
from importlib.resources import files
from urllib.parse import urlsplit

import structlog
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from scanfold.desk import changes, document, edits, invoices, post, search, wording
from scanfold.desk.rights import Rights
from scanfold.desk.site import Site
from scanfold.desk.visit import RefusedError, Visit, language_for, rendered
from scanfold.errors import TroubleError
from scanfold.followers.keys import records
from scanfold.followers.keys.records import Key

Page = Callable[[Visit], Awaitable[Response]]
Endpoint = Callable[[Request], Awaitable[Response]]

PAGES: tuple[tuple[str, str, Page], ...] = (
    ("GET", "", post.show),
    ("GET", "search", search.show),
    ("GET", "invoices", invoices.show),
    ("GET", "invoices.{ending}", invoices.export),
    ("GET", "document/{id}", document.show),
    ("GET", "document/{id}/preview", document.preview),
    ("GET", "document/{id}/page/{number}", document.picture),
    ("GET", "document/{id}/page/{number}/text", document.text_at),
    ("GET", "document/{id}/file", document.file),
    ("POST", "document/{id}/save", changes.save),
    ("POST", "document/{id}/done", changes.mark_done),
    ("POST", "document/{id}/retry", changes.retry),
    ("POST", "document/{id}/edit", edits.ask),
    ("GET", "document/{id}/left-out/{key}", edits.left_out_picture),
    ("GET", "edit/{id}", edits.progress),
)
STATIC = {
    "desk.css": ("text/css", ("content/review/common.css", "desk/static/desk.css")),
    "desk.js": ("text/javascript", ("desk/static/desk.js",)),
    "icon.svg": ("image/svg+xml", ("desk/static/icon.svg",)),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; style-src 'self'; "
    "script-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, our own forms would have no Origin
    "X-Content-Type-Options": "nosniff",
}
LARGEST_BODY = 32 * 1024  # bytes; our largest form has a few hundred
COOKIE = "desk-"  # begins the name of each; the rest stands for the key's folder

log = structlog.get_logger()


def application(site: Site) -> Starlette:
    """Return the desk as a web application."""
    gate = Gate(site)
    routes = [
        Route("/open", gate.guarded(gate.exchange_key)),
        Route("/static/{name}", gate.guarded(_static)),
        *(
            Route(f"/{{base}}/{path}", gate.guarded(gate.for_holders(page)), methods=[method])
            for method, path, page in PAGES
        ),
        Route(
            "/{anything:path}", gate.guarded(gate.for_holders(_no_page)), methods=["GET", "POST"]
        ),
    ]
    return Starlette(routes=routes, max_body_size=LARGEST_BODY)


class Gate:
    """The checks that come before any page."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._origins = {site.url}
        parts = urlsplit(site.url)
        if site.config.desk.url is None and parts.hostname in ("127.0.0.1", "::1"):
            self._origins.add(f"{parts.scheme}://localhost:{parts.port}")
        self._hosts = {urlsplit(origin).netloc for origin in self._origins}

    def guarded(self, endpoint: Endpoint) -> Endpoint:
        """Check Host and Origin first, turn each error into a page, and add our headers."""

        async def answer(request: Request) -> Response:
            try:
                self._check_origin(request)
                response = await endpoint(request)
            except RefusedError as refusal:
                response = self._refusal(request, refusal)
            except HTTPException:
                raise  # the body is too large
            except (OSError, TroubleError, ClientDisconnect):
                response = self._refusal(request, RefusedError(503, wording.TROUBLE))
            except Exception as error:  # its message might quote a document, so only its place
                places = "".join(traceback.format_tb(error.__traceback__))
                log.error("a page of the desk failed", error=type(error).__name__, at=places)
                response = self._refusal(request, RefusedError(500, wording.TROUBLE))
            for name, value in HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return answer

    def for_holders(self, page: Page) -> Endpoint:
        """Serve a page only to a browser that has a valid key."""

        async def answer(request: Request) -> Response:
            cookies = [value for name, value in request.cookies.items() if name.startswith(COOKIE)]
            path, keys = await run_in_threadpool(self._valid_keys, cookies)
            base = request.scope["path"].split("/")[1]
            if not keys or not hmac.compare_digest(base.encode(errors="replace"), path.encode()):
                raise RefusedError(403, wording.NO_KEY)
            language = language_for(request, self._site.config.language)
            rights = Rights(self._site, keys)
            return await page(Visit(self._site, request, rights, language, f"/{path}"))

        return answer

    async def exchange_key(self, request: Request) -> Response:
        """Give a cookie for a key, and send the browser on, so that the key leaves its address."""
        cookie = records.cookie_for(request.query_params.get("key", ""))
        path, keys = await run_in_threadpool(self._valid_keys, [cookie])
        if not keys:
            return RedirectResponse("/", 303)
        self._site.workers.warm_up()
        response = RedirectResponse(f"/{path}/", 303)
        response.set_cookie(
            COOKIE + records.digest_of(path + ascii(keys[0].folder))[:16],
            cookie,
            path=f"/{path}/",  # cookies ignore ports, so only its path keeps it from other servers
            secure=self._site.url.startswith("https:"),
            httponly=True,
            samesite="lax",
        )
        return response

    def _valid_keys(self, cookies: list[str]) -> tuple[str, list[Key]]:
        saved = records.load(self._site.config.folder("state"))
        digests, now = set(map(records.digest_of, cookies)), time.time()
        shown = (key for key in saved.keys if key.digest in digests)
        return saved.path, [key for key in shown if self._site.barriers.is_valid(key, now)]

    def _check_origin(self, request: Request) -> None:
        if request.headers.get("host", "").lower() not in self._hosts:
            raise RefusedError(400, wording.NO_KEY)
        origin = request.headers.get("origin")
        if origin not in self._origins and (origin or request.method == "POST"):
            raise RefusedError(403, wording.NO_KEY)

    def _refusal(self, request: Request, refusal: RefusedError) -> Response:
        language = language_for(request, self._site.config.language)
        # Every refusal but that for want of a key comes after the address has been checked.
        is_let_in = refusal.text not in (wording.NO_KEY, wording.TROUBLE)
        home = f"/{request.scope['path'].split('/')[1]}/" if is_let_in else ""
        return rendered("refusal.html", language, refusal.status, text=refusal.text, home=home)


async def _no_page(visit: Visit) -> Response:
    raise RefusedError(404, wording.NOT_FOUND)


async def _static(request: Request) -> Response:
    if request.path_params["name"] not in STATIC:
        raise RefusedError(404, wording.NO_KEY)
    media_type, parts = STATIC[request.path_params["name"]]
    content = b"".join((files("scanfold") / part).read_bytes() for part in parts)
    return Response(content, media_type=media_type, headers={"Cache-Control": "max-age=3600"})
