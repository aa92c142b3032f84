from contextlib import redirect_stderr, redirect_stdout

from glmcourse import cli
from glmcourse.commands import audit
from glmcourse.course.errors import CourseError


def test_in_a_log_an_error_follows_what_led_to_it(tmp_path, monkeypatch):
    def run(arguments):
        print("A fault.")
        raise CourseError("Correct the faults above.")

    monkeypatch.setattr(audit, "run", run)
    log = tmp_path / "log"
    with (
        log.open("a") as output,
        log.open("a", buffering=1) as errors,
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        assert cli.main(["audit"]) == 1
    assert log.read_text() == "A fault.\nCorrect the faults above.\n"
