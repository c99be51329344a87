"""Every student's scorecard for one lab, derived from the store."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from grader.course import Lab
from grader.model import PartResult, Report, Scorecard, Student
from grader.when import on_wall_clock

from .scoring import Scorer, total_up
from .store import Attempt, RunRow, Store


class Book:
    def __init__(self, store: Store, lab: Lab, exam: str | None) -> None:
        """`exam` is the key of the lab as it stands now. Results under any other key are stale."""
        self.store, self.lab, self.exam = store, lab, exam
        self.students = store.students(lab.name)
        self.attempts = store.attempts(lab.name)
        self.runs = store.runs(lab.name)
        self._last_exam = store.last_exam(lab.name)
        self._scorers: dict[str, Scorer] = {}

    def report(self, students: Sequence[str] | None = None) -> Report:
        ids = sorted(self.students, key=str.casefold) if students is None else students
        cards = [self.scorecard(self.students[who]) for who in ids]
        return Report(self.lab.name, self.lab.title, self.lab.max_score, cards)

    def contenders(self, student: str) -> list[Attempt]:
        """The attempt that counts."""
        attempts = self.attempts.get(student, [])
        real = [attempt for attempt in attempts if attempt.problem != "missing"] or attempts
        return sorted(real, key=lambda attempt: (self.submitted(attempt) or datetime.min, attempt.id))[-1:]

    def submitted(self, attempt: Attempt) -> datetime | None:
        return attempt.submitted and on_wall_clock(attempt.submitted, self.lab.course.zone)

    def ungraded(self) -> list[str]:
        """The works that have no result for the lab as it stands."""
        works = {a.work: None for who in self.students for a in self.contenders(who) if not a.problem}
        return [w for w in works if not any(r.exam == self.exam and not r.failed for r in self.runs.get(w, []))]

    def best_run(self, work: str) -> RunRow | None:
        """A run that failed never displaces one that didn't."""
        rows = self.runs.get(work, [])
        return max(
            rows, key=lambda r: (not r.failed, r.exam == self.exam, r.exam == self._last_exam, r.id), default=None
        )

    def scorer(self, exam: str) -> Scorer:
        if exam not in self._scorers:
            self._scorers[exam] = Scorer(self.lab, self.store.plan(exam))
        return self._scorers[exam]

    def scorecard(self, student: Student) -> Scorecard:
        attempt = next(iter(self.contenders(student.id)), None)
        card = Scorecard(student, "missing", self.lab.max_score)
        card.parts = [PartResult(p.name, None, p.points, [], p.bonus, p.manual, p.hint) for p in self.lab.parts]
        if attempt is None:
            return card
        card.notes, card.status = list(attempt.notes), attempt.problem or "pending"
        if not attempt.problem and (row := self.best_run(attempt.work)):
            run = self.store.run(row)
            card.status, card.stale = "grader_error" if row.failed else "graded", row.exam != self.exam
            card.notes += run.notes
            card.flags += [run.error] if run.error else []
            card.protections = run.protections
            if not row.failed:
                card.parts = self.scorer(row.exam).parts(run.outcomes)
                total_up(card, self.lab)
        return card
