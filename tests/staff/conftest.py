import csv
import shutil
from pathlib import Path

import pytest
from support import submit

from glmcourse.course.folder import Course
from glmcourse.grading.batch import grade_class
from glmcourse.sandbox import confine

MEAN_FOR_SUM = "def cost(theta, X, y):\n    return np.mean((X @ theta - y) ** 2) / 2"


@pytest.fixture(scope="session")
def graded_class(mini, sample, handout, warm_pool, tmp_path_factory):
    """Graded once. Of 66 points, 63 are for code and 3 for the written answer."""
    course = Course(shutil.copytree(mini.root, tmp_path_factory.mktemp("class") / "course"))
    unwritten = {"why_half": None}
    work = {
        "1": sample(unwritten),
        "2": sample({"why_half": "It <script>alert(1)</script> cancels the 2."}),
        "3": sample({**unwritten, "cost": MEAN_FOR_SUM}).delete("test_slope"),
        "4": sample({**unwritten, "predict": "def predict(theta, X):\n    return X * theta"}),
        "5": b"%PDF-1.7",
    }
    for student, content in work.items():
        submit(course, student, content)
    (course.submitted("1", "mini") / "timestamp.txt").write_text("2027-02-02 12:00:00 UTC")
    options = {"confined": not confine.unavailable(), "track": lambda results, _: results}
    grade_class(course, "mini", warm_pool, force=False, **options)
    return course


@pytest.fixture
def graded(course, graded_class):
    """`course`, with that class in it."""
    unchanged = shutil.ignore_patterns("course", "release", "source")
    shutil.copytree(graded_class.root, course.root, ignore=unchanged, dirs_exist_ok=True)
    return course


@pytest.fixture
def export(command):
    """The exported rows, by their first cell or by the column `by`."""

    def run(*arguments, by=None):
        command("export", *arguments, "-o", "out.csv")
        with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file)
            return {row[by or reader.fieldnames[0]]: row for row in reader}

    return run


@pytest.fixture
def configure(course):
    def append(*lines):
        with (course.root / "nbgrader_config.py").open("a") as file:
            print(*lines, sep="\n", file=file)

    return append
