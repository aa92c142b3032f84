"""The maximum of the likelihood by Newton's method, or the error that says why there is none."""

from glmlib.engine import fallback, fast_path
from glmlib.engine.newton import Run
from glmlib.engine.objective import Objective
from glmlib.engine.unimodality import looks_unimodal
from glmlib.labels import Labels


def maximise(objective: Objective, labels: Labels) -> Run:
    model = objective.model
    if not (model.bounded and fast_path.may_end_on_edge(objective)):
        run = fast_path.local_maximum(objective)
        if run and (model.convex or looks_unimodal(run.end)):
            return run
    return fallback.maximise(objective, labels)
