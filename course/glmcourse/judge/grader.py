"""Judge the submissions of one notebook, once its solution has shown how each test can run."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from glmcourse.assignment.master import Master, Names
from glmcourse.course import notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import STAFF_ONLY
from glmcourse.course.limits import Limits
from glmcourse.judge.program import Program
from glmcourse.judge.run import Run
from glmcourse.judge.session import Session
from glmcourse.judge.testing import Attempt, Kind, Tester
from glmcourse.judge.warm import WarmServer
from glmcourse.submission import reading
from glmcourse.submission.rebuild import Rebuilder

_STAFF_ONLY = re.compile(rf"\b(glmlib|glmcourse|{STAFF_ONLY})\b")


@dataclass
class Grader:
    name: str
    master: Master
    server: WarmServer
    limits: Limits
    files: dict[str, bytes]
    staff_files: dict[str, bytes]
    lenient: bool
    kinds: dict[str, Kind] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rebuilder = Rebuilder(self.master)
        solved = notebooks.to_bytes(notebooks.solved(self.master.solution, self.master.release))
        entries = self.rebuilder.rebuild(reading.cells_of(solved)).entries
        self._solution = Program(self.master, entries)
        self._preload(self._solution)

    def check_solution(self) -> None:
        """Find each test's kind. If the solution fails one, the fault is ours and grading stops."""
        tests = self.master.tests
        for test in tests:
            plain = Kind.OUTSIDE if _STAFF_ONLY.search(test.script) else Kind.INSIDE
            self.kinds[test.id] = Kind.DECLARED if test.declared else plain
        with self.tester(self._solution) as tester:
            whole, tester.lenient = Attempt(self._solution.without_illustrations), False
            verdicts, causes = tester.verdicts(whole, tests), dict(tester.causes)
            inside = [test for test in tests if self.kinds[test.id] is Kind.INSIDE]
            repeated = tester.verdicts(whole._replace(outside=True), inside) if inside else {}
            for name, again in repeated.items():
                if again.share and again.share == verdicts[name].share:
                    self.kinds[name] = Kind.CONFIRMED
        for name, verdict in verdicts.items():
            if not (verdict.passed or (verdict.share and self.kinds[name] is not Kind.DECLARED)):
                cause = " ".join((causes.get(name) or verdict.message).split())[:300]
                raise CourseError(
                    f"The solution of {self.name} fails its own test `{name}` ({cause}). "
                    "Nothing was graded; correct the test or the solution."
                )

    @contextmanager
    def tester(
        self, program: Program, notebook: str = "", own: Mapping[str, bytes] = {}
    ) -> Iterator[Tester]:
        """For the `notebook` among the student's `own` files."""
        self._preload(program)
        folder = PurePosixPath(notebook).parent
        # As in nbgrader, the assignment's files replace the student's copies.
        beside = {str(folder / name): content for name, content in self.files.items()}
        beside |= {n: content for n, content in own.items() if n not in beside and n != notebook}

        # The reference runs in a confined process of its own, so that its code cannot be read.
        reference = Run(lambda: Session(self.server, self.limits, self.files, "."))
        declared = [name for test in self.master.tests if test.declared for name in test.targets]

        def start(lent: Names) -> Session:
            for step in (
                self._solution.without_illustrations if lent and not reference.history else ()
            ):
                reference.execute(step)
            session = Session(self.server, self.limits, beside, str(folder))
            if lent:
                session.ask("borrow", reference.ask("lend", sorted(lent), declared))
            return session

        with closing(reference):
            readable = self.files | self.staff_files
            yield Tester(program, self.kinds, self.limits, readable, start, self.lenient)

    def _preload(self, program: Program) -> None:
        provided = (step.statement for step in program.without_illustrations if not step.own)
        self.server.preload(
            (statement.source for statement in provided if statement.kind == "import"),
            "".join(step.statement.source for step in program.steps if step.own),
        )

    def digests(self, program: Program) -> dict[str, str]:
        """By grade id, a digest of the work that a mark there is about."""
        work: dict[int, list[object]] = {}
        cells = self.master.release["cells"]
        for entry in program.entries:
            if not entry.extra and notebooks.is_solution(cells[entry.index]):
                own = entry.work
                work[entry.index] = [notebooks.squeezed(own.source), own.attachments] if own else []
        for test in self.master.tests:
            sources = sorted(step.statement.source for step in program.answer_to(test))
            work[test.index] = [*work.get(test.position, ()), *sources]
        return {
            notebooks.grade_id(cells[index]): (
                hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16] if parts else ""
            )
            for index, parts in work.items()
        }
