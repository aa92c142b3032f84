"""Try the functions that a notebook holds now, and say how each exercise stands."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from glmkit import output
from glmkit.checking import probes, source, work
from glmkit.checking.assess import Finding, assess, comparable
from glmkit.checking.sheet import Sheet
from glmkit.checking.spec import Outcome, Spec


@dataclass
class CheckResult:
    state: Literal["passed", "failed", "undefined", "waiting", "syntax error", "endless"]
    finding: Finding | None = None
    """Why it failed, or what it waits for."""
    examples: Any = None
    """If it failed: the spec that it was held to, and its comparable outcomes."""
    about: str = ""
    """The function that is undefined or has the syntax error; or the endless loop."""
    error: SyntaxError | None = None


class Notebook:
    def __init__(self, names: dict[str, Any], sheet: Sheet) -> None:
        self.names, self.specs, self.provided = names, sheet.specs, sheet.provided
        self._results: dict[str, CheckResult] = {}

    def result(self, name: str) -> CheckResult:
        if name not in self._results:
            self._results[name] = self._tried(self.specs[name])
        return self._results[name]

    def held_back_by(self, name: str) -> str | None:
        """The first other exercise that this one uses, and that does not pass its own check."""
        used = (other for other in source.reached(name, self.names)[:-1] if other in self.specs)
        with output.capped(0):
            return next((other for other in used if self.result(other).state != "passed"), None)

    def passes_in_usual_terms(self, name: str) -> bool:
        """Whether a follow-up would be right, had the student chosen the usual η and T."""
        usual = replace(self.specs[name], follows=None)
        with output.capped(0):
            return self._tried(usual).state == "passed"

    def _tried(self, spec: Spec) -> CheckResult:
        for used in reversed(source.reached(spec.name, self.names)):
            if error := source.failed_definition(used, self.names):
                return CheckResult("syntax error", about=used, error=error)
        if spec.name not in self.names:
            return CheckResult("undefined", about=spec.name)
        runs = []

        def observe(wanted: Spec) -> list[Outcome]:
            function = self.names.get(wanted.name)
            outcomes = probes.run(wanted.probe, function, wanted.cases, wanted.options)
            if wanted.name == spec.name:
                runs.append((wanted, comparable(wanted, outcomes)))
            return outcomes

        has_while = source.reaches_a_while(spec.name, self.names)
        on_tables = spec.probe == "applied"
        try:
            with _one_thread(on_tables), work.against_endless_loops(has_while, on_tables):
                found = assess(spec, observe)
        except work.Stopped as stopped:
            return CheckResult("endless", about=source.running_loop(stopped))
        if found is None:
            return CheckResult("passed")
        if found.outcome.error == "NotImplementedError":
            return CheckResult("waiting", found)
        missing = [o for o in source.reached(spec.name, self.names) if o not in self.names]
        awaited = [other for other in missing if other in self.specs]
        if awaited and found.outcome.error == "NameError":
            return CheckResult("undefined", about=awaited[0])
        # A follow-up is run in the student's own terms, and perhaps then in the usual ones.
        return CheckResult("failed", found, runs[-1 if spec.follows else 0])


def _one_thread(on_tables: bool) -> AbstractContextManager[Any]:
    """On tables this small, the threads of linear algebra make a fit several times slower."""
    return threadpool_limits(1) if on_tables else nullcontext()
