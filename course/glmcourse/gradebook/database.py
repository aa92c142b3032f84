"""Open, create and back up the gradebook."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa
from nbgrader import api, dbutil

from glmcourse.course import files
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import CONFIG, Course

_TABLES = sa.MetaData()

RESULTS = sa.Table(
    "glmcourse_result",
    _TABLES,
    sa.Column("assignment", sa.String(128), primary_key=True),
    sa.Column("student", sa.String(128), primary_key=True),
    sa.Column("submission_digest", sa.String(64), nullable=False),
    sa.Column("job_digest", sa.String(64), nullable=False),
    sa.Column("result", sa.Text, nullable=False),
    sa.Column("failure", sa.Text, nullable=False),
    sa.Column("failed_digest", sa.String(64), nullable=False),
)

# What each student wrote for each answer: `Result.work`.
WORK = sa.Table(
    "glmcourse_work",
    _TABLES,
    sa.Column("assignment", sa.String(128), primary_key=True),
    sa.Column("student", sa.String(128), primary_key=True),
    sa.Column("cell", sa.String(256), primary_key=True),
    sa.Column("passages", sa.JSON, nullable=False),
)

# A TA's marks on cells that the source no longer has, in case it has them again.
SET_ASIDE = sa.Table(
    "glmcourse_set_aside",
    _TABLES,
    sa.Column("cell", sa.String(128), nullable=False),
    sa.Column("notebook_id", sa.String(32), nullable=False),
    sa.Column("manual_score", sa.Float),
    sa.Column("extra_credit", sa.Float),
    sa.Column("manual_comment", sa.Text),
)

# The rubric items of a question, from when its first answer is marked.
RUBRICS = sa.Table(
    "glmcourse_rubric",
    _TABLES,
    sa.Column("cell_id", sa.String(32), primary_key=True),
    sa.Column("rubric", sa.JSON, nullable=False),
    sa.Column("guide", sa.Text, nullable=False),
)

# Every mark given on the marking page: `marks.LoggedMark`. Rows are only ever added.
MARK_LOG = sa.Table(
    "glmcourse_mark",
    _TABLES,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("grade_id", sa.String(32), nullable=False, index=True),
    sa.Column("entry", sa.JSON, nullable=False),
)

# Which browser tab has been handed which answer.
CLAIMS = sa.Table(
    "glmcourse_claim",
    _TABLES,
    sa.Column("cell_id", sa.String(32), primary_key=True),
    sa.Column("student", sa.String(128), primary_key=True),
    sa.Column("tab", sa.String(64), nullable=False),
    sa.Column("marker", sa.Text, nullable=False),
    sa.Column("until", sa.Float, nullable=False),
)

PARTICIPANTS = sa.Table(
    "glmcourse_participant",
    _TABLES,
    sa.Column("assignment", sa.String(128), primary_key=True),
    sa.Column("student", sa.String(128), primary_key=True),
    sa.Column("group_name", sa.Text, nullable=False),
    sa.Column("due", sa.DateTime),
    sa.Column("draft", sa.Boolean, nullable=False),
)

_BUSY_SECONDS = "60"


def address(course: Course) -> sa.URL:
    """nbgrader's default pastes the path into a URL, where `%20` and `?` have other meanings."""
    if configured := course.config.CourseDirectory.get("db_url"):
        url = sa.make_url(configured)
    else:
        url = sa.URL.create("sqlite", database="gradebook.db")
    if url.get_backend_name() != "sqlite":
        return url
    path = course.root / str(url.database)
    misread = Path(str(sa.make_url(f"sqlite:///{path}").database))
    if not path.exists() and misread.is_file() and not misread.with_name(CONFIG).exists():
        raise CourseError(
            f"Because of a `%` or `?` in the course's path, its gradebook was saved as {misread}. "
            f"Move that file to {path}."
        )
    return url.set(database=str(path))


@contextmanager
def open_gradebook(course: Course) -> Iterator[api.Gradebook]:
    """The course's gradebook, created if need be. What is not committed is rolled back."""
    course_id = course.config.CourseDirectory.get("course_id", "").strip() or "default_course"
    url = address(course)
    try:
        if url.get_backend_name() == "sqlite":
            if not (path := Path(str(url.database))).exists():
                files.create(path, _empty_gradebook())
            url = url.update_query_dict({"timeout": _BUSY_SECONDS})
        # Two first openings would race to add the course's row and our tables.
        with course.lock("gradebook"):
            gradebook = api.Gradebook(url, course_id)
            _TABLES.create_all(gradebook.engine)
        with gradebook:
            yield gradebook
    except sa.exc.DBAPIError as error:
        raise CourseError(
            f"The gradebook cannot be used: {error.orig}. What it held is unchanged; "
            "put that right and run the command again."
        ) from error


def assignment_row(gradebook: api.Gradebook, name: str) -> api.Assignment:
    """Added if need be, without the commit that nbgrader's own method makes."""
    if (row := gradebook.db.query(api.Assignment).filter_by(name=name).one_or_none()) is None:
        gradebook.db.add(row := api.Assignment(name, course_id=gradebook.course_id))
    return row


def back_up(course: Course, gradebook: api.Gradebook) -> None:
    """Copy a SQLite gradebook into `.glmcourse/backups/`; a database server has its own backups."""
    url = gradebook.engine.url
    if url.get_backend_name() == "sqlite":
        with closing(
            sqlite3.connect(str(url.database), timeout=float(_BUSY_SECONDS))
        ) as connection:
            content = connection.serialize()
        files.write(course.private / "backups" / f"gradebook-{files.time_tag()}.db", content)


def _empty_gradebook() -> bytes:
    """Built aside, so that a crash leaves no half. nbgrader would also need `alembic` on PATH."""
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gradebook.db")
        engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)))
        with engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA synchronous = OFF")
            api.Base.metadata.create_all(connection)
            MigrationContext.configure(connection).stamp(
                ScriptDirectory(dbutil.ALEMBIC_DIR), "head"
            )
        engine.dispose()
        return path.read_bytes()
