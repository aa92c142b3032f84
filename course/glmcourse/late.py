"""A late policy for nbgrader's plug-in point, `c.AssignLatePenalties.plugin_class`."""

import math

from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

_DAY = 86400


class PerDay(LateSubmissionPlugin):
    """Late work loses a share of its score for each day begun."""

    percent = Float(10, min=0, max=100, help="Of the score, for each day begun.").tag(config=True)
    grace_minutes = Float(0, min=0, help="Added to every deadline.").tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        days = math.ceil((total_seconds_late - 60 * self.grace_minutes) / _DAY)
        if days <= 0:
            return None
        if self.penalty_method == "zero":
            return score
        return round(score * min(1, days * self.percent / 100), 2)
