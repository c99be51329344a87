"""Every student's scorecard for one lab, derived from the store."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from fractions import Fraction

from msgspec.structs import replace

from grader.course import Lab
from grader.errors import UserError, nearest, suggestion
from grader.formats.dates import on_wall_clock
from grader.formats.text import points
from grader.model import Decision, PartResult, Report, Scorecard, Student
from grader.model.people import Directory

from .lateness import charge, days_late
from .scoring import Scorer, total_up
from .store import EVERY_LAB, Attempt, RunRow, Store


def in_force(decisions: Iterable[Decision], kind: str) -> dict[str, Decision]:
    """The latest decision of a kind for each part, unless it was withdrawn."""
    latest = {decision.part: decision for decision in decisions if decision.kind == kind}
    return {part: decision for part, decision in latest.items() if decision.value}


def basis_of(card: Scorecard, part: PartResult) -> str:
    """What a person marking this part has before them: the work, the points on offer, and what its tests gave."""
    tests = [result.outcome.credit for result in part.tests]
    return f"{card.work} {part.max_score} {Fraction(sum(tests), len(tests)) if tests else ''}"


class Book:
    def __init__(self, store: Store, lab: Lab, exam: str | None) -> None:
        """`exam` is the key of the lab as it stands now. Results under any other key are stale."""
        self.store, self.lab, self.exam = store, lab, exam
        self.students = store.students(lab.name)
        self.attempts = store.attempts(lab.name)
        self.runs = store.runs(lab.name)
        self.decisions = store.decisions(lab.name)
        self.standing = store.decisions(EVERY_LAB)
        self._last_exam = store.last_exam(lab.name)
        self._scorers: dict[str, Scorer] = {}

    def find(self, text: str) -> Student:
        """The student with this id, or the only one with this login, address or name."""
        if text in self.students:
            return self.students[text]
        found, _ = Directory(self.students.values()).find(Student(text))
        if len(found) == 1:
            return found[0]
        by_name = {student.name: who for who, student in self.students.items() if student.name}
        near = None if found or nearest(text, self.students) else nearest(text, by_name)
        advice = (
            f"Did you mean '{by_name[near]}' ({near})?"
            if near
            else suggestion(text, [s.id for s in found] or self.students)
        )
        raise UserError(
            f"{self.lab.name} has {'more than one' if found else 'no'} student '{text}'. {advice}"
        )

    def report(self, students: Sequence[str] | None = None) -> Report:
        ids = (
            sorted(self.students, key=lambda who: (who.casefold(), who))
            if students is None
            else students
        )
        return Report(
            self.lab.name, self.lab.title, self.lab.max_score, [self.scorecard(who) for who in ids]
        )

    # Which attempt counts

    def history(self, who: str) -> list[Attempt]:
        """A student's attempts, earliest first, as people have settled them. An undated one keeps its place."""
        attempts = self.attempts.get(who, [])
        attempts = [attempt for attempt in attempts if attempt.problem != "missing"] or attempts[
            -1:
        ]
        attempts = [self._as_settled(who, attempt) for attempt in attempts]
        dated = iter(
            sorted((a for a in attempts if a.submitted), key=lambda a: (a.submitted, a.id))
        )
        numbered = iter(
            sorted((a for a in attempts if a.sequence), key=lambda a: (a.sequence, a.id))
        )
        if all(attempt.sequence for attempt in attempts):
            return list(numbered)
        return [next(dated) if attempt.submitted else attempt for attempt in attempts]

    def _as_settled(self, who: str, attempt: Attempt) -> Attempt:
        if attempt.submitted:
            attempt = replace(
                attempt, submitted=on_wall_clock(attempt.submitted, self.lab.course.zone)
            )
        settled = in_force(
            (d for d in self.decisions.get(who, []) if d.basis == str(attempt.id)), "settle"
        )
        if work := settled.get("work"):
            attempt = replace(attempt, work=work.value, problem=None, notes=(work.reason,))
        if time := settled.get("submitted"):
            attempt = replace(attempt, submitted=datetime.fromisoformat(time.value))
        return attempt

    def contenders(self, who: str) -> list[Attempt]:
        """The attempt that counts, or all of them if the best does."""
        attempts, rule = self.history(who), self.lab.policy.attempt
        if chosen := in_force(self.decisions.get(who, []), "settle").get("attempt"):
            return [attempt for attempt in attempts if str(attempt.id) == chosen.value] or attempts[
                -1:
            ]
        if rule == "latest_on_time":
            attempts = [
                attempt for attempt in attempts if not self._days_late(who, attempt)
            ] or attempts
        return attempts if rule == "best" else attempts[:1] if rule == "first" else attempts[-1:]

    def deadline(self, who: str) -> datetime | None:
        if self.lab.due is None:
            return None
        student, options = self.students[who], [self.lab.due]
        for name in (who, *student.aliases):
            if standing := in_force(self.standing.get(name, []), "extension").get(""):
                options.append(self.lab.due + timedelta(days=float(standing.value)))
        if extension := in_force(self.decisions.get(who, []), "extension").get(""):
            options.append(datetime.fromisoformat(extension.value))
        return max(options)

    def _days_late(self, who: str, attempt: Attempt) -> int:
        return days_late(attempt.submitted, self.deadline(who), self.lab.policy.late)

    # Which run counts

    def works(self, students: Sequence[str] | None = None) -> list[str]:
        """The works that count, each once."""
        attempts = [a for who in students or self.students for a in self.contenders(who)]
        return list(dict.fromkeys(attempt.work for attempt in attempts if not attempt.problem))

    def ungraded(self, students: Sequence[str] | None = None) -> list[str]:
        """The works that have no result for the lab as it stands."""
        works = self.works(students)
        return [
            w
            for w in works
            if not any(r.exam == self.exam and not r.failed for r in self.runs.get(w, []))
        ]

    def best_run(self, work: str) -> RunRow | None:
        """A run that failed never displaces one that didn't."""
        rows = self.runs.get(work, [])
        return max(
            rows,
            key=lambda r: (not r.failed, r.exam == self.exam, r.exam == self._last_exam, r.id),
            default=None,
        )

    def scorer(self, exam: str) -> Scorer:
        if exam not in self._scorers:
            self._scorers[exam] = Scorer(self.lab, self.store.plan(exam))
        return self._scorers[exam]

    # The scorecard

    def scorecard(self, who: str) -> Scorecard:
        contenders: Sequence[Attempt | None] = self.contenders(who) or [None]
        cards = [(self._scorecard(who, attempt), attempt) for attempt in reversed(contenders)]
        card, attempt = max(cards, key=lambda pair: -1 if pair[0].score is None else pair[0].score)
        if card.score is not None and any(other.score is None for other, _ in cards):
            card.flags.append("Another attempt has no score, and might be the best.")
        if attempt and len(self.attempts[who]) > 1 and len(attempts := self.history(who)) > 1:
            when = f", from {attempt.submitted:%Y-%m-%d %H:%M}" if attempt.submitted else ""
            card.notes.insert(
                0, f"Graded attempt {attempts.index(attempt) + 1} of {len(attempts)}{when}."
            )
        return card

    def _scorecard(self, who: str, attempt: Attempt | None) -> Scorecard:
        student, decisions = self.students[who], self.decisions.get(who, [])
        card = Scorecard(student, "missing", self.lab.max_score)
        if attempt:
            self._fill_in(card, attempt)
        card.parts = card.parts or [
            PartResult(p.name, None, p.points, [], p.bonus, p.manual, p.hint)
            for p in self.lab.parts
        ]
        if decisions:
            self._apply_marks(card, in_force(decisions, "mark"))
            card.comments = [comment.value for comment in in_force(decisions, "comment").values()]
            if in_force(decisions, "excuse"):
                card.status = "excused"
        if student.doubt and card.status != "excused":
            card.status = "needs_review"
            card.notes.append(student.doubt)
        if card.status == "graded":
            total_up(card, self.lab)
            if attempt:
                self._apply_lateness(card, attempt)
        return card

    def _fill_in(self, card: Scorecard, attempt: Attempt) -> None:
        card.notes, card.status = list(attempt.notes), attempt.problem or "pending"
        card.submitted, card.group, card.source = attempt.submitted, attempt.group, attempt.source
        card.work = attempt.originals if attempt.problem else attempt.work
        if attempt.problem or not (row := self.best_run(attempt.work)):
            return
        run = self.store.run(row)
        card.status, card.stale = "grader_error" if row.failed else "graded", row.exam != self.exam
        card.notes += run.notes
        card.protections = run.protections
        if row.failed:
            card.flags.append(run.error)
        else:
            card.parts = self.scorer(row.exam).parts(run.outcomes)
            if card.stale and (
                retries := [r for r in self.runs[attempt.work] if r.exam == self.exam]
            ):
                card.flags.append(
                    f"The regrade failed, so the earlier result stands. {self.store.run(retries[-1]).error}"
                )

    def _apply_marks(self, card: Scorecard, marks: dict[str, Decision]) -> None:
        for part in card.parts:
            if mark := marks.pop(part.name, None):
                now, then = basis_of(card, part).split(" "), mark.basis.split(" ")
                changes = ("the submission", "the part's points", "the tests' result")
                if changed := next(
                    (what for what, a, b in zip(changes, now, then, strict=False) if a != b), None
                ):
                    given = "" if part.score is None else f" The tests give {points(part.score)}."
                    card.flags.append(
                        f"'{part.name}' was marked {points(Fraction(mark.value))} before {changed} changed.{given} "
                        "The mark stands; mark it again to confirm."
                    )
                part.score, part.mark = Fraction(mark.value), mark
                if not part.manual:  # A person has stood in for the run.
                    card.status = "graded"
        for name, mark in marks.items():
            card.flags.append(
                f"The mark of {points(Fraction(mark.value))} for '{name}' doesn't count, since no part has that name "
                "now. Mark the new part, and clear this one."
            )

    def _apply_lateness(self, card: Scorecard, attempt: Attempt) -> None:
        who, policy = card.student.id, self.lab.policy.late
        charge(card, self._days_late(who, attempt), policy)
        if attempt.marked_late and not attempt.submitted:
            if (
                self.deadline(who) == self.lab.due
                and self.lab.due
                and (policy.percent_per_day or policy.max_days is not None)
            ):
                card.flags.append(
                    "Marked late by the platform, with no time, so no penalty is taken. Give the time with settle."
                )
            else:
                card.notes.append("The platform marked this late. No penalty is taken.")
