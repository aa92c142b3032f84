"""Serve the page, with Jupyter Server's authentication and none of its kernels or files."""

import hashlib
import json
import logging
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from jupyter_server.auth import AllowAllAuthorizer, IdentityProvider
from jupyter_server.base.handlers import JupyterHandler
from tornado import httpserver, web

from glmcourse.course.errors import CourseError
from glmcourse.marking import actions
from glmcourse.marking.questions import Questions
from glmcourse.reports import work

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}
_NO_TOKEN = "Open the whole address that `glmcourse mark` printed, with its token."


def start(
    questions: Questions,
    sockets: list[socket.socket],
    secret: str,
    on_change: Callable[[], None],
    *,
    remote: bool = False,
    tls: ssl.SSLContext | None = None,
) -> httpserver.HTTPServer:
    """On the running event loop. Requests are served one at a time."""
    identity = IdentityProvider(token=secret, cookie_options={"samesite": "Lax"})
    application = web.Application(
        [
            (rf"/api/({'|'.join(actions.ACTIONS)})", _Action),
            (r"/work", _Work),
            (r"/(.*)", _Page),
        ],
        identity_provider=identity,
        authorizer=AllowAllAuthorizer(identity_provider=identity),
        cookie_secret=hashlib.sha256(secret.encode()).digest(),
        xsrf_cookies=True,
        allow_remote_access=remote,
        headers=_HEADERS,
        log_function=lambda _: None,  # addresses hold the token
        questions=questions,
        on_change=on_change,
    )
    server = httpserver.HTTPServer(application, ssl_options=tls)
    server.add_sockets(sockets)
    return server


class _Handler(JupyterHandler):
    async def prepare(self) -> None:  # type: ignore[override]
        """No request gets further without the token, or the cookie that was given for it."""
        await super().prepare()
        if not self.current_user:
            raise web.HTTPError(403)

    @property
    def questions(self) -> Questions:
        return self.settings["questions"]

    def get_login_url(self) -> str:
        raise web.HTTPError(403)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        self.refuse(status_code, _NO_TOKEN if status_code == 403 else self._reason)

    def refuse(self, status: int, message: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(message)

    def log_exception(self, kind: Any, error: Any, traceback: Any) -> None:
        if not isinstance(error, web.HTTPError):
            logging.error("%s failed.", self.request.path, exc_info=(kind, error, traceback))


class _Page(_Handler):
    def get(self, name: str) -> None:
        path = _STATIC / (name or "index.html")
        if path not in _STATIC.iterdir() or path.suffix not in _TYPES:
            raise web.HTTPError(404)
        text = path.read_text(encoding="utf-8")
        if not name:
            text = text.replace("{token}", self.identity_provider.token)
            text = text.replace("{assignment}", self.questions.marks.cells.assignment_id)
        self.set_header("Content-Type", f"{_TYPES[path.suffix]}; charset=utf-8")
        self.finish(text)


class _Work(_Handler):
    def get(self) -> None:
        source, student = self.questions.source, self.get_argument("student")
        if student not in source.course.submitters(source.assignment):
            raise web.HTTPError(404)
        found = work.sections(source.course, source.assignment, student)
        self.finish(work.page(found, "The student's work").encode(errors="replace"))


class _Action(_Handler):
    def post(self, action: str) -> None:
        try:
            reply = actions.perform(self.questions, action, json.loads(self.request.body))
        except CourseError as error:
            self.refuse(422, str(error))
        except (KeyError, TypeError, ValueError) as error:
            self.refuse(400, f"The request is not understood: {error!r}.")
        except sa.exc.DBAPIError as error:
            self.refuse(503, f"The gradebook cannot be used: {error.orig}.")
        else:
            self.finish(reply)
            if action in ("save", "rubric"):
                self.settings["on_change"]()
