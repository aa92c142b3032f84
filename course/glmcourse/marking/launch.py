"""Start the marking page for an assignment, and keep it running until Ctrl+C."""

import asyncio
import errno
import ipaddress
import secrets
import socket
import ssl
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from tornado import netutil

from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.course.words import count
from glmcourse.gradebook import deadlines
from glmcourse.gradebook.database import open_gradebook
from glmcourse.marking import server
from glmcourse.marking.questions import OpenAssignment, Questions

_PORTS = range(8850, 8870)
"""The same one each time where it can be, since a browser keeps unsent marks by address."""
_PENALTY_SECONDS = 5
"""Storing penalties goes over the whole class, so it is done for several marks at once."""


class Address(NamedTuple):
    ip: str
    port: int | None
    certificate: Path | None


def run(course: Course, assignment: str, address: Address, new_token: bool, browser: bool) -> None:
    with open_gradebook(course) as gradebook:
        questions = Questions(source := OpenAssignment(course, gradebook, assignment))
        if not any(question.rows() for question in questions.by_name.values()):
            raise CourseError(
                f"Nothing of {assignment} is graded. Run `glmcourse grade {assignment}` first."
            )
        tls, sockets = _tls(address.certificate), _bind(address)
        left = sum(question.sort() for question in questions.by_name.values())
        gradebook.db.rollback()
        token = stored_token(course, new_token)
        ip, port = sockets[0].getsockname()[:2]
        listening = ipaddress.ip_address(ip)
        host = socket.gethostname() if listening.is_unspecified else address.ip
        host = f"[{host}]" if ":" in host else host
        url = f"{'https' if tls else 'http'}://{host}:{port}/?token={token}"

        async def serve() -> None:
            changed, remote = asyncio.Event(), not listening.is_loopback
            server.start(questions, sockets, token, changed.set, remote=remote, tls=tls)
            print(f"{assignment} has {count(left, 'answer')} to mark. Open\n\n    {url}\n")
            print("Whoever has this address can read and change the marks. Ctrl+C stops the page.")
            if not (tls or listening.is_loopback):
                print("Without --certfile, the token and the marks cross the network unencrypted.")
            print(end="", flush=True)
            if browser:
                threading.Thread(target=_open, args=(course, url), daemon=True).start()
            while True:
                await changed.wait()
                await asyncio.sleep(_PENALTY_SECONDS)
                changed.clear()
                _store_penalties(source)

        with suppress(KeyboardInterrupt):
            asyncio.run(serve())
        _store_penalties(source)


def _store_penalties(source: OpenAssignment) -> None:
    """For formgrader's totals. Feedback and export work out their own."""
    try:
        deadlines.apply_penalties(source.course, source.gradebook, source.assignment)
    except (CourseError, sa.exc.DBAPIError) as error:
        print(f"The late penalties in formgrader may be out of date. {error}", file=sys.stderr)
    finally:
        source.gradebook.db.rollback()


def stored_token(course: Course, renew: bool) -> str:
    """Kept from one run to the next, so that open pages carry on after a restart."""
    path = course.private / "marking-token"
    if renew or not (path.exists() and path.read_text().strip()):
        _write_private(path, secrets.token_hex(24))
    return path.read_text().strip()


def _open(course: Course, url: str) -> None:
    """Through a file, as Jupyter does: a command line would show the token to other users."""
    path = course.private / "marking.html"
    _write_private(
        path, f'<meta http-equiv="refresh" content="1;url={url}"><a href="{url}">Mark</a>'
    )
    webbrowser.open(path.as_uri())


def _write_private(path: Path, text: str) -> None:
    path.unlink(missing_ok=True)
    path.touch(0o600)
    path.write_text(text)


def _bind(address: Address) -> list[socket.socket]:
    for port in _PORTS if address.port is None else [address.port]:
        if not 0 <= port < 2**16:
            raise CourseError(f"{port} is no port. Name one from 1024 to 65535.")
        try:
            return netutil.bind_sockets(port, address.ip)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise CourseError(f"Cannot listen on {address.ip}: {error.strerror}.") from error
    raise CourseError(f"Port {port} is in use. Name another with --port.")


def _tls(certificate: Path | None) -> ssl.SSLContext | None:
    if certificate is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate)
    except OSError as error:
        raise CourseError(f"{certificate} must hold a certificate and its key, as PEM.") from error
    return context
