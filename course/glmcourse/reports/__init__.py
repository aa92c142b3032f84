"""Self-contained HTML pages. Whatever a student, a TA or a roster wrote is shown as text."""

import functools
from pathlib import Path

import jinja2
from markupsafe import Markup

from glmcourse.course import clock, files, markdown, words
from glmkit.notes import markup


@functools.cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "points": words.points,
        "counted": words.count,
        "markdown": markdown.render,
        "span": clock.span,
        "with_code": lambda text: Markup(markup(text)),
    }
    return environment.get_template(name)


def write_page(path: Path, page: str) -> None:
    """Most pages are the same from one run to the next, and replacing a file waits for the disk."""
    content = page.encode(errors="replace")
    if not (path.is_file() and path.read_bytes() == content):
        files.write(path, content)
