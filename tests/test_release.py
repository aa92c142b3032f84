import errno
import gzip
import io
import json
import re
import shutil
import zipfile

import pytest
from nbconvert import HTMLExporter
from support import Work, cell, edit_source

from glmcourse import cli
from glmcourse.authoring import release
from glmcourse.course import files
from glmcourse.course.errors import CourseError
from glmcourse.gradebook import structure


def released(course):
    return files.read_tree(course.root / "release")


def test_release_repeats_byte_for_byte_whatever_the_seed(course):
    before = released(course)
    files.write(course.private / "seed", b"12345")
    assert cli.main(["release", "--zip"]) == 0
    assert released(course) == before
    archive = zipfile.ZipFile(io.BytesIO((course.root / "zips" / "mini.zip").read_bytes()))
    assert {name: archive.read(name) for name in archive.namelist()} == before


def test_a_zip_and_a_single_file_follow_later_releases(course):
    assert cli.main(["release", "--zip", "--single"]) == 0
    with edit_source(course) as source:
        source.cells.append(cell("A corrected task.", "markdown"))
    assert cli.main(["release"]) == 0
    assert b"A corrected task." in (course.root / "single" / "mini.ipynb").read_bytes()
    with zipfile.ZipFile(course.root / "zips" / "mini.zip") as archive:
        assert b"A corrected task." in archive.read("mini/mini.ipynb")


def test_check_reports_staleness_and_changes_nothing(course, capsys):
    assert cli.main(["release", "--check"]) == 0
    (course.root / "release" / "mini" / "stray.txt").write_text("")
    with edit_source(course) as source:
        source["test_cost"]["metadata"]["nbgrader"]["points"] = 5
    before = released(course)
    assert cli.main(["release", "--check"]) == 1
    error = capsys.readouterr().err
    assert all(name in error for name in ("mini.ipynb", "checks.json", "stray.txt"))
    assert released(course) == before


def test_the_points_table_follows_the_points(blank):
    assert "| Exercise 2: The cost | 2 |" in blank["title"]["source"]
    assert "| **Total** | **66** |" in blank["title"]["source"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("cost", "### END SOLUTION", ""),
        ("test_cost", "HIDDEN TESTS", "HIDDEN TEST"),
        ("test_cost", "BEGIN HIDDEN TESTS", "begin hidden tests"),
        ("setup", "import numpy", "import glmlib\nimport numpy"),
    ],
)
def test_a_misspelt_marker_leaks_nothing(course, name, old, new):
    before = released(course)
    with edit_source(course) as source:
        source.set(name, "".join(source[name]["source"]).replace(old, new))
    with pytest.raises(CourseError, match=r"source/mini/mini\.ipynb"):
        release.release(course, ["mini"])
    assert released(course) == before


def test_a_failure_after_the_swap_leaves_the_old_release(course, monkeypatch):
    before = released(course)
    with edit_source(course) as source:
        source.set("task-1", "### Exercise 1: Changed")

    def update(_, gradebook, __):
        def commit():
            raise OSError(errno.ENOSPC, "No space left on device")

        gradebook.db.commit = commit

    monkeypatch.setattr(structure, "update", update)
    assert cli.main(["release"]) == 1
    assert released(course) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["release", "ps"], "No assignment starts with 'ps'. Choose from mini."),
        (["grade", "mini"], "Run `glmcourse collect` first."),
        (["init", "."], "is not empty"),
    ],
)
def test_errors_are_sentences(course, capsys, arguments, message):
    assert cli.main(arguments) == 1
    assert message in capsys.readouterr().err


def test_outside_a_course_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["release"]) == 1
    assert "glmcourse init" in capsys.readouterr().err


def exported_as_html(course):
    return HTMLExporter(template_name="basic").from_filename(course.notebook("mini"))[0].encode()


def without_markers(course):
    return re.sub(rb"(BEGIN|END) [A-Z ]+", b"", course.notebook("mini").read_bytes())


def as_a_plain_notebook(course):
    work = Work(json.loads(without_markers(course))).strip()
    work.cells[:] = [cell for cell in work.cells if "glmcourse" not in str(cell)]
    return bytes(work)


def zipped(course):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(course.notebook("mini"), "old.ipynb")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", lambda course: course.notebook("mini").read_text().encode("utf-16")),
        ("data/old.zip", zipped),
        ("old.gz", lambda course: gzip.compress(course.notebook("mini").read_bytes())),
        ("mini.html", exported_as_html),
        ("solved.json", without_markers),
        ("declared.py", lambda course: (course.exercises / "mini.py").read_bytes()),
        ("mini-Copy1.ipynb", lambda course: course.notebook("mini").read_bytes()),
        ("solved.ipynb", as_a_plain_notebook),
    ],
)
def test_a_copy_of_the_solutions_stops_the_release(course, name, content):
    before = released(course)
    files.write(course.source / "mini" / name, content(course))
    with pytest.raises(CourseError, match=f"source/mini/{name}"):
        release.release(course, ["mini"])
    assert released(course) == before


def test_backups_and_staff_files_stay_behind_and_other_files_go_out(course):
    before, folder = released(course), course.source / "mini"
    for name in ("mini.ipynb.orig", "#mini.ipynb#", "staff_only/mini.txt"):
        files.write(folder / name, course.notebook("mini").read_bytes())
    files.write(folder / "helper.py", b"def line(theta, X):\n    return X @ theta\n")
    release.release(course, ["mini"])
    assert released(course).keys() - before.keys() == {"mini/helper.py"}


def test_a_removed_assignment_leaves_the_release(course, capsys):
    shutil.copytree(course.source / "mini", course.source / "gone")
    shutil.copy(course.exercises / "mini.py", course.exercises / "gone.py")
    files.write(course.release / "lectures" / "one.ipynb", b"{}")
    assert cli.main(["release", "--zip"]) == 0
    shutil.rmtree(course.source / "gone")
    assert cli.main(["release", "--check"]) == 1
    assert "release/gone" in capsys.readouterr().err
    assert cli.main(["release", "mini"]) == 0
    assert not [*course.release.glob("gone"), *course.root.glob("zips/gone*")]
    assert (course.release / "lectures" / "one.ipynb").exists()


def test_a_check_with_no_declaration_is_not_released(course):
    with edit_source(course) as source:
        source.after("test_cost", 'check("costs")')
    with pytest.raises(CourseError, match=r'check\("costs"\)'):
        release.release(course, ["mini"])


def test_two_misspelt_markers_around_a_plain_test_leak_nothing(course):
    with edit_source(course) as source:
        source.set("test_cost", "### BEGIN HIDEN TESTS\nassert cost\n### END HIDEN TESTS")
    with pytest.raises(CourseError, match="HIDEN"):
        release.release(course, ["mini"])


@pytest.mark.parametrize(("factor", "stale"), [("1 + 2e-9", False), ("1 + 1e-5", True)])
def test_a_last_digit_does_not_make_the_release_stale(course, factor, stale):
    """As when another BLAS kernel computes the expected values."""
    with (course.exercises / "mini.py").open("a") as file:
        file.write(f"\npredict.expected = lambda theta, X: X @ theta * ({factor})\n")
    assert bool(release.stale(course, ["mini"])) == stale
