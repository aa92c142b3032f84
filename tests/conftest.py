import dataclasses
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from support import ROOT, Work, copy_mini

from glmcourse import cli
from glmcourse.assignment.assignment import Assignment
from glmcourse.assignment.handout import Handout
from glmcourse.authoring import release, samples
from glmcourse.course.folder import Course
from glmcourse.course.limits import Limits
from glmcourse.grading.batch import grade_class
from glmcourse.grading.pool import Pool
from glmcourse.grading.prepare import prepare
from glmcourse.judge import job as grading
from glmcourse.sandbox import confine

QUICK = Limits(cpu_seconds=0.5, wait_seconds=1, scratch_seconds=2, memory_mb=300, disk_mb=4)


@pytest.fixture(scope="session", autouse=True)
def trusted_schema():
    """nbgrader checks its own schema before each cell's metadata, which takes ten times as long."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("jsonschema.Draft4Validator.check_schema", lambda schema: None)
        yield


@pytest.fixture(scope="session")
def mini(tmp_path_factory):
    """The small test course, released. Shared, so never change it."""
    root = tmp_path_factory.mktemp("mini") / "course"
    copy_mini(root)
    release.release(Course(root), ["mini"])
    return Course(root)


@pytest.fixture
def course(mini, tmp_path, monkeypatch):
    """A copy of the small course, as the working directory."""
    root = shutil.copytree(mini.root, tmp_path / "course")
    monkeypatch.chdir(root)
    return Course(root)


@pytest.fixture(scope="session")
def handout(mini):
    return Handout.make(mini, "mini")


@pytest.fixture(scope="session")
def sample(handout):
    """Solved, except for the given answers."""
    return lambda answers: Work(samples.submission(handout, answers))


@pytest.fixture
def solved(sample):
    """Right code and no written answer."""
    return sample({"why_half": None})


@pytest.fixture
def blank(handout):
    return Work(handout.release)


@pytest.fixture(scope="session")
def job(mini, handout):
    return dataclasses.replace(
        prepare(mini, Assignment.read(mini, "mini"), not confine.unavailable()), limits=QUICK
    )


@pytest.fixture(scope="session")
def grade(job):
    """Grade a `Work`, or files by name, with short limits."""

    def run(work):
        files = work if isinstance(work, dict) else {"mini.ipynb": work}
        return grading.grade(job, {name: bytes(content) for name, content in files.items()})

    return run


@pytest.fixture(scope="session")
def warm_pool():
    """One thread, whose server stays warm from test to test."""
    with ThreadPoolExecutor(1) as executor:
        yield Pool(executor, 1)


@pytest.fixture
def warm_workers(warm_pool, monkeypatch):
    """Commands that grade can then run in this process, and start no workers."""
    monkeypatch.setattr("glmcourse.grading.pool.local", lambda _: nullcontext(warm_pool))
    monkeypatch.setattr("glmcourse.judge.warm.start_early", lambda *_: None)


@pytest.fixture
def command(capsys):
    """Runs `glmcourse`, and returns what it says."""

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = cli.main([str(argument) for argument in arguments])
        said = "".join(capsys.readouterr())
        assert returned == status, said
        return said

    return run


@pytest.fixture
def run_grade(course, warm_pool):
    """`glmcourse grade mini`, without the seconds that starting takes."""
    options = {"confined": not confine.unavailable(), "track": lambda results, _: results}
    return lambda force=False: grade_class(course, "mini", warm_pool, force=force, **options)


@pytest.fixture
def earlier_course(tmp_path, monkeypatch):
    """A course folder with marks that version 1.1.0 made, as the working directory."""
    with tarfile.open(ROOT / "tests" / "earlier" / "course-1.1.0.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "earlier")
    monkeypatch.chdir(root := tmp_path / "earlier" / "course")
    return Course(root)
