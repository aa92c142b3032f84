"""Grading one submission, as a function from bytes to a result that any executor can run."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from glmcourse import hidden
from glmcourse.assignment.master import Master, Names
from glmcourse.course import notebooks
from glmcourse.course.files import write_tree
from glmcourse.course.limits import Limits
from glmcourse.course.result import Result, Verdict
from glmcourse.judge.annotate import annotated, work_in
from glmcourse.judge.attempts import judge
from glmcourse.judge.display import displayed
from glmcourse.judge.grader import Grader
from glmcourse.judge.program import Program
from glmcourse.judge.testing import Kind
from glmcourse.judge.warm import WarmServer, server_for
from glmcourse.submission import choosing, reading
from glmcourse.submission.reading import Signature, Unreadable


class Part(NamedTuple):
    """One notebook of an assignment."""

    name: str
    prefix: str
    solution: bytes
    release: bytes


@dataclass(frozen=True)
class Job:
    """All that grading needs from the course folder, so that a worker needs no access to it."""

    assignment: str
    digest: str
    """Changes when anything that could change a verdict does."""
    parts: list[Part]
    files: dict[str, bytes]
    """What students get beside the notebook."""
    staff_files: dict[str, bytes]
    declarations: dict[str, bytes]
    others: dict[str, Signature]
    seed: int
    limits: Limits
    follow_through: bool
    """Whether an assignment with only plain tests gets it too."""
    confined: bool
    private: tuple[str, ...]
    """The course's folders, for a machine that has them and must close them."""


class Graded(NamedTuple):
    result: Result
    notebooks: dict[str, bytes]
    """For formgrader, by name; none if the submission is unreadable."""


def grade(job: Job, files: dict[str, bytes]) -> Graded:
    """Raises `CourseError` for a fault of ours; nothing that a student does raises."""
    whole, shown = Result(), {}
    with worker_for(job) as worker:
        try:
            work = worker.read(files)
        except Unreadable as error:
            return Graded(Result(unreadable=str(error)), {})
        for part, grader, choice, program in work:
            with grader.tester(program, choice.file, files) as tester:
                verdicts = judge(tester, grader.master.tests)
                outputs = displayed(tester, verdicts)
            entries, repairs = choice.rebuilt.entries, choice.rebuilt.repairs
            result = Result(
                "", choice.file, repairs, verdicts, grader.digests(program), choice.notices
            )
            notebook = annotated(grader.master.release, entries, outputs, result)
            shown[part.name] = notebooks.to_bytes(notebook)
            whole.repairs.extend(repairs)
            whole.notices.extend(choice.notices)
            whole.work.update(work_in(grader.master.release, entries, part.prefix))
            whole.verdicts.update({part.prefix + name: v for name, v in verdicts.items()})
            whole.answers.update({part.prefix + name: a for name, a in result.answers.items()})
    names = ", ".join(each.choice.file for each in work if each.choice.file)
    return Graded(replace(whole, file=names), shown)


def verdicts_on(job: Job, files: dict[str, bytes], answers: Names) -> dict[str, Verdict]:
    """For an audit: only of the tests that these answers can affect, or of all if none is named."""
    found: dict[str, Verdict] = {}
    with worker_for(job) as worker:
        for part, grader, choice, program in worker.read(files):
            tests = [t for t in grader.master.tests if not answers or program.uses(t, answers)]
            with grader.tester(program, choice.file, files) as tester:
                found |= {part.prefix + name: v for name, v in judge(tester, tests).items()}
    return found


class PartOfWork(NamedTuple):
    """The student's notebook for one part, ready to judge."""

    part: Part
    grader: Grader
    choice: choosing.Choice
    program: Program


class Worker:
    """A job made ready, with a warm server. It grades one submission at a time."""

    def __init__(self, job: Job, server: WarmServer) -> None:
        self.job, self.server = job, server
        server.hide(job.private)
        self._declarations = tempfile.TemporaryDirectory(prefix="glmcourse-")
        self.origin = Path(self._declarations.name), job.seed
        write_tree(self.origin[0], job.declarations)
        hidden.ORIGIN.set(self.origin)
        masters = [
            Master(json.loads(part.solution), json.loads(part.release)) for part in job.parts
        ]
        lenient = job.follow_through or any(test.declared for m in masters for test in m.tests)
        self.graders = [
            Grader(part.name, master, server, job.limits, job.files, job.staff_files, lenient)
            for part, master in zip(job.parts, masters, strict=True)
        ]
        for assignment, name, *_ in (call for m in masters for t in m.tests for call in t.declared):
            hidden.hidden_spec(*self.origin, assignment, name)  # while the server imports
        for grader in self.graders:
            grader.check_solution()

    def kinds(self) -> dict[str, Kind]:
        pairs = zip(self.job.parts, self.graders, strict=True)
        return {part.prefix + name: kind for part, g in pairs for name, kind in g.kinds.items()}

    def read(self, files: dict[str, bytes]) -> list[PartOfWork]:
        """A file for each notebook. Beside others that are there, a missing one counts as blank."""
        work, missing = [], []
        for part, grader in zip(self.job.parts, self.graders, strict=True):
            siblings = {g.name: g.master for g in self.graders if g is not grader}
            others = self.job.others | {n: reading.signature_of(m) for n, m in siblings.items()}
            own = {
                name: content
                for name, content in files.items()
                if name not in self.job.files and PurePosixPath(name).stem not in siblings
            }
            try:
                choice = choosing.choose(own, grader.name, grader.rebuilder, others)
            except choosing.Missing as error:
                missing.append(error)
                blank = replace(grader.rebuilder.rebuild([]), repairs=[])
                choice = choosing.Choice("", blank, [f"{grader.name}.ipynb was not found."])
            program = Program(grader.master, choice.rebuilt.entries)
            work.append(PartOfWork(part, grader, choice, program))
        if len(missing) == len(work):
            raise missing[0]
        return work


_idle: dict[int, list[Worker]] = {}
"""By process id, since a forked process must not use its parent's."""


@contextmanager
def worker_for(job: Job) -> Iterator[Worker]:
    """Workers stay warm between calls. There are only as many as have been busy at once."""
    idle, worker = _idle.setdefault(os.getpid(), []), None
    with suppress(IndexError):
        worker = idle.pop()
    server = worker.server if worker else None
    if not (server and server.close.alive and server.confined == job.confined):
        worker, server = None, server_for(job.confined)
    if worker is None or worker.job != job:
        worker = Worker(job, server)
    hidden.ORIGIN.set(worker.origin)
    yield worker
    idle.append(worker)
