"""Prove an assignment's tests, by grading made-up submissions as real ones are graded."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from glmcourse import hidden
from glmcourse.assignment.assignment import Assignment
from glmcourse.assignment.master import Master, Names
from glmcourse.authoring import references, samples
from glmcourse.course import notebooks
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.course.result import Verdict
from glmcourse.exercise import Answer, Exercise, mistake_name
from glmcourse.grading.prepare import prepare
from glmcourse.judge import job as grading
from glmcourse.judge.testing import Kind
from glmkit.checking import sheet, values
from glmkit.checking.assess import Finding, assess
from glmkit.checking.spec import Spec

_MEMORISED = """
def {name}(*arguments):
    from glmkit.checking import compare, values
    cases, results = values.decode({data})
    for case, result in zip(cases, results):
        pairs = zip(arguments, case.values())
        if not any(compare.difference(a, b, 0, 0) for a, b in pairs if type(b) is not values.Code):
            return result
    return results[0]
"""


class AuditResult(NamedTuple):
    faults: list[str]
    """Each is a sentence."""
    kinds: dict[str, Kind]
    """How each test is judged, by its grade id."""


def audit(
    course: Course, assignment: str, confined: bool, seeds: int, part: int = 0, parts: int = 1
) -> AuditResult:
    """Several processes can share one audit, each with another `part`."""
    faults: list[str] = []
    kinds: dict[str, Kind] = {}
    try:
        source = Assignment.read(course, assignment)
        if part == 0:
            faults += references.faults(course, source)
        job = prepare(course, source, confined)
        with grading.worker_for(job) as worker:
            kinds = worker.kinds()
        for step in _Audit(course, source, job).steps(seeds)[part::parts]:
            faults += step
    except CourseError as error:
        faults.append(str(error))
    return AuditResult(list(dict.fromkeys(faults)), kinds)


class _Audit:
    def __init__(self, course: Course, source: Assignment, job: grading.Job) -> None:
        self._handouts = source.handouts
        self._exercises = hidden.declared(course.exercises, source.name)
        self._public = sheet.loads(source.sheet_bytes(course).decode()).specs
        self._job = job
        self._tests = {
            handout.prefix + test.id: (handout, test)
            for handout in self._handouts
            for test in Master(handout.solution, handout.release).tests
        }

    def steps(self, seeds: int) -> list[Iterator[str]]:
        """Each gives its faults, and does no work until it is asked for them."""
        exercises = map(self._on_exercise, self._exercises.values())
        return [self._on_whole_notebooks(), *exercises, *map(self._on_seed, range(seeds))]

    def _on_seed(self, seed: int) -> Iterator[str]:
        with grading.worker_for(replace(self._job, seed=seed)):
            pass  # which grades the solution
        for exercise in self._exercises.values():
            where = f"hidden test (seed {seed})"
            yield from self._on_declaration(exercise, exercise.spec(seed), where)

    def _on_whole_notebooks(self) -> Iterator[str]:
        for name, verdict in self._with({}).items():
            if not verdict.passed:
                yield f"The solution earns {verdict.share or 0:.0%} of `{name}`."
        blank = self._verdicts([handout.release for handout in self._handouts])
        yield from (f"A blank notebook passes `{t}`." for t, v in blank.items() if v.passed)
        # A test that only looks for the function, or at its type, passes this.
        for name, (handout, test) in self._tests.items():
            if test.targets and not test.declared:
                cell = notebooks.grade_id(handout.release["cells"][test.position])
                constant = "\n".join(f"{each} = lambda *a, **k: 0.125" for each in test.targets)
                if self._with({cell: constant})[name].passed:
                    yield f"`{name}` checks no value: a function that returns 0.125 passes it."

    def _on_exercise(self, exercise: Exercise) -> Iterator[str]:
        name, public = exercise.name, self._public[exercise.name]
        cells = (cell for handout in self._handouts for cell in handout.release["cells"])
        answers = {notebooks.grade_id(cell) for cell in cells if notebooks.is_answer(cell)}
        if name not in answers or not self._tests_of(name):
            yield f"`{name}` needs an answer cell with that grade id, and a test after it."
            return
        if len(exercise.mistakes) < 2 or not exercise.alternatives:
            yield f"`{name}` needs at least two mistakes and one alternative."
        yield from exercise.faults()
        yield from self._on_declaration(exercise, public, "visible check")
        for answer, hint in exercise.mistakes:
            verdicts = self._with({name: samples.source_of(answer, name)})
            own = [verdicts.pop(test) for test in self._tests_of(name)]
            about = f"`{name}`: the mistake `{answer.__name__}`"
            if not any(verdict.hint == hint for verdict in own):
                yield f"{about} is graded as: {own[0].kind}. {own[0].message} {own[0].hint}"
            yield from (f"{about} also costs `{t}`." for t, v in verdicts.items() if not v.passed)
        for answer in exercise.alternatives:
            for test, verdict in self._with({name: samples.source_of(answer, name)}).items():
                if not verdict.passed:
                    yield f"The alternative `{answer.__name__}` fails `{test}`: {verdict.message}"
        data = json.dumps(values.encode((public.cases, public.expected)))
        memorised = _MEMORISED.format(name=name, data=f"__import__('json').loads({data!r})")
        verdicts = self._with({name: memorised})
        if all(verdicts[test].passed for test in self._tests_of(name)):
            yield f"`{name}`: returning the visible check's values earns its points."

    def _on_declaration(self, exercise: Exercise, spec: Spec, where: str) -> Iterator[str]:
        """The quick part, without processes: each declared answer against one spec."""

        def finding(answer: Answer) -> Finding | None:
            form = getattr(exercise, "form", exercise)
            return assess(
                spec,
                lambda s: exercise.outcomes(s, answer if s.name == spec.name else form.expected),
            )

        for answer in (exercise.expected, *exercise.alternatives):
            if found := finding(answer):
                yield f"`{spec.name}`: `{answer.__name__}` fails the {where}. {found.reason}"
        for answer, _ in exercise.mistakes:
            about = f"`{spec.name}`: the mistake `{answer.__name__}`"
            if (found := finding(answer)) is None:
                yield f"{about} passes the {where}."
            elif (taken := found.mistake and found.mistake.name) != mistake_name(answer):
                yield f"{about} is taken for {taken or 'no known mistake'} by the {where}."
            elif spec.probe != "applied" and bool(found.share) != (
                answer in exercise.minor_mistakes
            ):
                marked = "is not" if found.share else "is"
                yield f"{about} earns {found.share:.0%} in the {where}, and {marked} `minor=True`."

    def _tests_of(self, name: str) -> list[str]:
        return [key for key, (_, test) in self._tests.items() if name in test.targets]

    def _with(self, answers: Mapping[str, str]) -> dict[str, Verdict]:
        work = [samples.submission(handout, answers) for handout in self._handouts]
        return self._verdicts(work, frozenset(answers.keys() & self._exercises.keys()))

    def _verdicts(
        self, work: list[notebooks.Notebook], changed: Names = frozenset()
    ) -> dict[str, Verdict]:
        pairs = zip(self._handouts, work, strict=True)
        files = {f"{handout.name}.ipynb": notebooks.to_bytes(each) for handout, each in pairs}
        return grading.verdicts_on(self._job, files, changed)
