"""One assignment's submitted folders, and the earlier attempts that they replaced."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

import sqlalchemy as sa
from nbgrader import api

from glmcourse.course import clock, files
from glmcourse.course.errors import CourseError
from glmcourse.course.folder import Course
from glmcourse.gradebook import deadlines, submissions
from glmcourse.gradebook.database import back_up
from glmcourse.grading.batch import read_timestamp
from glmcourse.grading.prepare import digest
from glmcourse.lms import archive, layouts
from glmcourse.lms.layouts import LmsAttempt
from glmcourse.lms.state import CollectState, Receipt
from glmcourse.lms.wrong_download import AssignmentDetector
from glmcourse.submission import reading
from glmcourse.submission.reading import TIMESTAMP, Unreadable

Outcome = Literal["new", "replaced", "unchanged", "older"]


class SubmittedFolders:
    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, assignment
        self.state, self.clock = CollectState(course, assignment), clock.Clock(course)
        self.detector = AssignmentDetector(course, assignment)
        self.receipts = self.state.receipts()
        self.refused: list[str] = []
        """The files that were left out of the attempts put here, each with the reason."""

    def folder(self, student: str) -> Path:
        return self._course.submitted(student, self._assignment)

    def put(self, student: str, attempts: list[LmsAttempt], group: str, overrule: bool) -> Outcome:
        """The last attempt is the one to grade unless, without `overrule`, a later one is here."""
        live = self.folder(student)
        *earlier, latest = attempts
        for attempt in earlier:
            self._set_aside(student, self._unpack(attempt))
        content = self._unpack(latest)
        identity = digest({name: data for name, data in content.items() if name != TIMESTAMP})
        receipt = self.receipts.get(student, Receipt()) if live.is_dir() else Receipt()
        older = live.is_dir() and not overrule and self._is_older(latest, identity, receipt, live)
        # What came from another assignment's download is not a later attempt at this one.
        if older and (self._holds_own_work(live) or not self.detector.is_own(content)):
            self._set_aside(student, content)
            return "older"
        outcome: Outcome = "replaced" if live.is_dir() else "new"
        # Compared with what was collected, not with the folder, which a TA may have repaired.
        if receipt.digests[-1:] == [identity]:
            outcome = "unchanged"
            if TIMESTAMP in content and (latest.time or not (live / TIMESTAMP).exists()):
                files.write(live / TIMESTAMP, content[TIMESTAMP])
        else:
            draft = _drafted(live, content)
            self._take_away(student)
            draft.rename(live)
            receipt.digests.append(identity)
        system, key, _ = latest.owner
        same_system = system == receipt.system and not overrule
        order = latest.order or (receipt.order if same_system else "")
        new = Receipt(
            system, key, order, latest.label, latest.late, receipt.digests, group, latest.copies
        )
        self.state.keep_receipt(student, new)
        return outcome

    def withdraw(self, gradebook: api.Gradebook, student: str) -> bool:
        """Set their work aside, as if they had handed in nothing. Work with a score stays."""
        if submissions.has_score(gradebook, self._assignment, student):
            return False
        submissions.discard(gradebook, self._assignment, student)
        gradebook.db.commit()
        self._take_away(student)
        self.state.receipt_path(student).unlink(missing_ok=True)
        return True

    def move(self, gradebook: api.Gradebook, old: str, new: str, *, same_person: bool) -> None:
        """File the work, with its marks, under another id.

        The receipt moves last, so a rerun finishes what a killed run began.
        """
        course, name = self._course, self._assignment
        if self.folder(old).exists() and self.folder(new).exists():
            raise CourseError(
                f"{course.shown(self.folder(old))} and {course.shown(self.folder(new))} are work "
                f"of the same {'student' if same_person else 'group'}. Move one of them away."
            )
        self._move_marks(gradebook, old, new)
        if same_person:
            self._merge_student(gradebook, old, new)
        gradebook.db.commit()
        moves = [(of(old, name), of(new, name)) for of in (course.submitted, course.autograded)]
        moves.append((self.state.attempts(old), self.state.attempts(new)))
        shutil.rmtree(course.feedback(old, name), ignore_errors=True)
        for before, after in moves:
            if before.exists() and not after.exists():
                after.parent.mkdir(parents=True, exist_ok=True)
                before.rename(after)
                with suppress(OSError):
                    before.parent.rmdir()
        self.state.receipt_path(old).replace(self.state.receipt_path(new))
        self.receipts[new] = self.receipts.pop(old)

    def _move_marks(self, gradebook: api.Gradebook, old: str, new: str) -> None:
        """If both ids have marks, those on the work that the TA has kept stay."""
        name = self._assignment
        has_own = submissions.has_score(gradebook, name, new)
        if has_own and submissions.has_score(gradebook, name, old):
            back_up(self._course, gradebook)
        if has_own and not self.folder(old).exists():
            submissions.discard(gradebook, name, old)
        else:
            submissions.transfer(gradebook, name, old, new)

    def _merge_student(self, gradebook: api.Gradebook, old: str, new: str) -> None:
        """An extension follows them, and the old id goes once nothing else is filed under it."""
        name = self._assignment
        given = deadlines.extensions(gradebook, name)
        submissions.set_extension(gradebook, name, new, given.get(new) or given.get(old))
        submissions.set_extension(gradebook, name, old, None)
        if set(self.folder(old).parent.glob("*")) <= {self.folder(old)}:
            idle = ~api.Student.submissions.any()
            gradebook.db.execute(sa.delete(api.Student).where(api.Student.id == old, idle))

    def _unpack(self, attempt: LmsAttempt) -> dict[str, bytes]:
        unpacked = unpack(attempt)
        self.refused += unpacked.refused
        if attempt.time:
            unpacked.files[TIMESTAMP] = clock.stamp(self.clock.utc(attempt.time))
        return unpacked.files

    def _is_older(self, attempt: LmsAttempt, identity: str, receipt: Receipt, live: Path) -> bool:
        # Equal orders tell nothing: a receipt keeps its order when a later attempt has none.
        ordered = attempt.order and receipt.order and attempt.order != receipt.order
        if ordered and attempt.owner.system == receipt.system:
            return attempt.order < receipt.order
        if identity in receipt.digests:
            return identity != receipt.digests[-1]
        try:
            handed_in = read_timestamp(live / TIMESTAMP)
        except Unreadable:
            return False
        return bool(attempt.time and handed_in and self.clock.utc(attempt.time) < handed_in)

    def _holds_own_work(self, live: Path) -> bool:
        try:
            return self.detector.is_own(reading.gather(live))
        except Unreadable:
            return False

    def _take_away(self, student: str) -> None:
        if self.folder(student).is_dir():
            kept = self.state.attempts(student)
            kept.mkdir(parents=True, exist_ok=True)
            shutil.move(self.folder(student), kept / f"replaced-{files.time_tag()}")

    def _set_aside(self, student: str, content: dict[str, bytes]) -> None:
        folder = self.state.attempts(student) / f"earlier-{digest(content)[:12]}"
        if not folder.exists():
            _drafted(folder, content).rename(folder)


def unpack(attempt: LmsAttempt) -> archive.Unpacked:
    # In an LMS's download, a timestamp.txt is the student's own claim.
    reserved = [] if attempt.owner.system == layouts.PLAIN else [TIMESTAMP]
    return archive.Unpacked(attempt.entries, reserved)


def _drafted(folder: Path, content: dict[str, bytes]) -> Path:
    """A hidden folder beside this one, ready to take its name."""
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    files.write_tree(draft, content)
    return draft
