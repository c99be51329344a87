"""Every student's scorecard for one lab, derived from the store."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction

from grader.course import Lab
from grader.errors import UserError, nearest, suggestion
from grader.model import Report, Scorecard, Student
from grader.model.decisions import (
    Accommodation,
    AnyDecision,
    Comment,
    Excuse,
    Extension,
    Mark,
    SettledAttempt,
    SettledDispute,
    in_force,
    one_in_force,
)
from grader.model.people import Directory

from .attempts import as_settled, in_order
from .disputes import flag_disputes, with_verdict
from .lateness import charge, days_late, has_penalty
from .marks import apply_marks
from .rows import EVERY_LAB, Attempt, RunRow
from .scoring import Scorer, total_up, unscored
from .store import Store


class Book:
    """One lab's records as they were at one moment, and the scorecards that follow from them.

    Making a Book reads the lab's students, attempts, decisions and list of runs. Outcomes and
    files are fetched when needed, so it is of use only while its store is open. No scorecard is
    kept: each is worked out when asked for, from today's rubric and policy.

    It sees the decisions made through `decide`, and no other change. After taking in work or
    storing runs, make a new one.
    """

    def __init__(self, store: Store, lab: Lab, exam: str | None) -> None:
        """`exam` is the digest of the lab as it stands now. Results under any other are stale."""
        self.store = store
        self.lab = lab
        self.exam = exam
        self.students = store.students(lab.name)
        self.attempts = store.attempts(lab.name)
        self.runs = store.runs(lab.name)
        self.decisions = store.decisions(lab.name)
        self.course_decisions = store.decisions(EVERY_LAB)
        self._last_exam = store.last_exam(lab.name)
        self._scorers: dict[str, Scorer] = {}

    def find(self, text: str) -> Student:
        """The student with this id, or the only one with this login, address or name."""
        if text in self.students:
            return self.students[text]
        found, _ = Directory(self.students.values()).find(Student(text))
        if len(found) == 1:
            return found[0]
        if found:
            advice = suggestion(text, [student.id for student in found])
            raise UserError(f"{self.lab.name} has more than one student '{text}'. {advice}")
        raise UserError(f"{self.lab.name} has no student '{text}'. {self._suggest_student(text)}")

    def _suggest_student(self, text: str) -> str:
        """A likeness to an id goes before one to a name."""
        by_name = {student.name: who for who, student in self.students.items() if student.name}
        if not nearest(text, self.students) and (name := nearest(text, by_name)):
            return f"Did you mean '{by_name[name]}' ({name})?"
        return suggestion(text, self.students)

    def report(self, students: Sequence[str] | None = None) -> Report:
        if students is None:
            students = sorted(self.students, key=lambda who: (who.casefold(), who))
        return Report(
            lab=self.lab.name,
            title=self.lab.title,
            max_score=self.lab.max_score,
            scorecards=[self.scorecard(who) for who in students],
        )

    # People's decisions

    def decisions_on(self, who: str) -> list[AnyDecision]:
        """Oldest first, with those that were replaced or withdrawn."""
        return self.decisions.get(who, [])

    def decide(self, decision: AnyDecision) -> None:
        self.store.decide(self.lab.name, decision)
        self.decisions.setdefault(decision.student, []).append(decision)

    # Which attempt counts

    def history(self, who: str) -> list[Attempt]:
        """A student's attempts, earliest first, as people have settled them."""
        stored = self.attempts.get(who, [])
        # Having handed in nothing is an attempt only while there is no other.
        attempts = [attempt for attempt in stored if attempt.problem != "missing"] or stored[-1:]
        decisions = self.decisions_on(who)
        zone = self.lab.course.zone
        return in_order([as_settled(attempt, decisions, zone) for attempt in attempts])

    def contenders(self, who: str) -> list[Attempt]:
        """The attempt that counts, or all of them if the best does."""
        attempts = self.history(who)
        if settled := one_in_force(self.decisions_on(who), SettledAttempt):
            chosen = [attempt for attempt in attempts if attempt.id == settled.attempt]
            return chosen or attempts[-1:]
        rule = self.lab.policy.attempt
        if rule == "best":
            return attempts
        if rule == "first":
            return attempts[:1]
        if rule == "latest_on_time":
            on_time = [attempt for attempt in attempts if not self._days_late(who, attempt)]
            attempts = on_time or attempts
        return attempts[-1:]

    def deadline(self, who: str) -> datetime | None:
        """The latest that the student has been given."""
        due = self.lab.due
        if due is None:
            return None
        deadlines = [due]
        # Another lab may know the student by another id.
        for name in (who, *self.students[who].aliases):
            if accommodation := one_in_force(self.course_decisions.get(name, []), Accommodation):
                deadlines.append(due + timedelta(days=accommodation.days))
        if extension := one_in_force(self.decisions_on(who), Extension):
            deadlines.append(extension.until)
        return max(deadlines)

    def _days_late(self, who: str, attempt: Attempt) -> int:
        return days_late(attempt.submitted, self.deadline(who), self.lab.policy.late)

    # Which run counts

    def works(self, students: Sequence[str] | None = None) -> list[str]:
        """The works that count, each once."""
        works = []
        for who in students or self.students:
            works += [attempt.work for attempt in self.contenders(who) if not attempt.problem]
        return list(dict.fromkeys(works))

    def ungraded(self, students: Sequence[str] | None = None) -> list[str]:
        """The works that have no result for the lab as it stands."""
        return [work for work in self.works(students) if not self._has_current_result(work)]

    def _has_current_result(self, work: str) -> bool:
        return any(not row.failed for row in self._current_runs(work))

    def _current_runs(self, work: str) -> list[RunRow]:
        return [row for row in self.runs.get(work, []) if row.exam == self.exam]

    def best_run(self, work: str) -> RunRow | None:
        """A run that failed never displaces one that didn't."""

        def rank(row: RunRow) -> tuple[bool, bool, bool, int]:
            return not row.failed, row.exam == self.exam, row.exam == self._last_exam, row.id

        return max(self.runs.get(work, []), key=rank, default=None)

    def scorer(self, exam: str) -> Scorer:
        if exam not in self._scorers:
            self._scorers[exam] = Scorer(self.lab, self.store.plan(exam))
        return self._scorers[exam]

    # The scorecard

    def scorecard(self, who: str) -> Scorecard:
        contenders = self.contenders(who)
        if not contenders:
            return self._scorecard(who, None)
        # Latest first, so that it wins a tie.
        cards = [(self._scorecard(who, attempt), attempt) for attempt in reversed(contenders)]
        card, attempt = max(cards, key=lambda pair: _score_or_less(pair[0]))
        if card.score is not None and any(other.score is None for other, _ in cards):
            card.flags.append("Another attempt has no score, and might be the best.")
        if len(self.attempts[who]) > 1:
            _say_which(card, attempt, self.history(who))
        return card

    def _scorecard(self, who: str, attempt: Attempt | None) -> Scorecard:
        student = self.students[who]
        card = Scorecard(student, "missing", self.lab.max_score)
        if attempt:
            self._fill_in_attempt(card, attempt)
        if not card.parts:
            card.parts = [unscored(part) for part in self.lab.parts]
        if decisions := self.decisions_on(who):
            apply_marks(card, in_force(decisions, Mark))
            card.comments = [comment.text for comment in in_force(decisions, Comment).values()]
            if in_force(decisions, Excuse):
                card.status = "excused"
        if student.doubt and card.status != "excused":
            card.status = "needs_review"
            card.notes.append(student.doubt)
        if card.status == "graded":
            flag_disputes(card, self.lab.name)
            total_up(card, self.lab)
            if attempt:
                self._apply_lateness(card, attempt)
        return card

    def _fill_in_attempt(self, card: Scorecard, attempt: Attempt) -> None:
        card.notes = list(attempt.notes)
        card.submitted = attempt.submitted
        card.group = attempt.group
        card.source = attempt.source
        if attempt.problem:
            card.status = attempt.problem
            card.work = attempt.originals
            return
        card.status = "pending"
        card.work = attempt.work
        if row := self.best_run(attempt.work):
            self._fill_in_run(card, row)

    def _fill_in_run(self, card: Scorecard, row: RunRow) -> None:
        run = self.store.run(row)
        card.stale = row.exam != self.exam
        card.notes += run.notes
        card.protections = run.protections
        if row.failed:
            card.status = "grader_error"
            card.flags.append(run.error)
            return
        card.status = "graded"
        outcomes = run.outcomes
        if settled := in_force(self.decisions_on(card.student.id), SettledDispute).get(row.work):
            outcomes = with_verdict(outcomes, settled)
        card.parts = self.scorer(row.exam).parts(outcomes)
        if card.stale and (retries := self._current_runs(row.work)):
            error = self.store.run(retries[-1]).error
            card.flags.append(f"The regrade failed, so the earlier result stands. {error}")

    def _apply_lateness(self, card: Scorecard, attempt: Attempt) -> None:
        who = card.student.id
        policy = self.lab.policy.late
        charge(card, self._days_late(who, attempt), policy)
        if attempt.submitted or not attempt.marked_late:
            return
        # The platform's word counts for little once the student has a deadline of their own.
        if self.lab.due and self.deadline(who) == self.lab.due and has_penalty(policy):
            card.flags.append(
                "Marked late by the platform, with no time, so no penalty is taken. "
                "Give the time with settle."
            )
        else:
            card.notes.append("The platform marked this late. No penalty is taken.")


def _score_or_less(card: Scorecard) -> Fraction:
    """Having no score ranks below a score of 0."""
    return Fraction(-1) if card.score is None else card.score


def _say_which(card: Scorecard, attempt: Attempt, attempts: list[Attempt]) -> None:
    if len(attempts) > 1:
        number = attempts.index(attempt) + 1
        when = f", from {attempt.submitted:%Y-%m-%d %H:%M}" if attempt.submitted else ""
        card.notes.insert(0, f"Graded attempt {number} of {len(attempts)}{when}.")
