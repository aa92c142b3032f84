import csv

import pytest

from glmcourse import demo


def test_the_demo_runs_from_zip_to_report(tmp_path, monkeypatch, command, warm_workers):
    monkeypatch.chdir(tmp_path)
    said = command("demo")
    assert "take ps1_linear_regression through" in said
    with (tmp_path / "demo" / "grades.csv").open() as file:
        right, other, half, mistaken, _, _, blank, damaged, cut, absent = csv.DictReader(file)
    assert right["score"] == other["score"] == damaged["score"]
    assert all(0 < float(row["score"]) < float(right["score"]) for row in (half, mistaken))
    assert (blank["score"], cut["status"], absent["status"]) == ("0", "unreadable", "missing")
    named = [word for word in said.split() if word.startswith("demo/")]
    assert len(named) == 4
    assert all((tmp_path / path).is_file() for path in named)


@pytest.mark.parametrize("name", ["notes.txt", ".gitignore"])
def test_it_refuses_another_folder(tmp_path, command, name):
    (tmp_path / name).write_text("mine")
    assert "other than a demo" in command("demo", tmp_path, status=1)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_starting_afresh_loses_nothing(tmp_path):
    demo.fresh_course(tmp_path)
    (tmp_path / "notes.txt").write_text("beside")
    (tmp_path / "source" / "mine.txt").write_text("inside")
    demo.fresh_course(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "beside"
    assert not (tmp_path / "source" / "mine.txt").exists()
    assert [path.read_text() for path in tmp_path.glob(".earlier/*/source/mine.txt")] == ["inside"]
