"""This module derives every student's scorecard for one lab from the store.

`who` is a student's id. A file set is the files that one attempt is graded on, known by their
digest, and a run is the stored result of grading one. A `Mark` is a score that staff gave by hand.
Slip days are late days that a student may spend without a penalty.

"Doubt" has two senses. `student.doubt` says why a submission can't be matched to the roster. A
card's `doubts` are things that the grader guessed, skipped or refused, which may have cost points.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cached_property
from typing import Protocol

from msgspec.structs import replace

from grader.course import Lab
from grader.model import Report, Run, Scorecard, SlipDays, StaffMessage, Student, advised
from grader.model.decisions import (
    WHOLE_CLASS,
    Accommodation,
    AnyDecision,
    AppliedItem,
    Comment,
    ConfirmedScore,
    Dismissal,
    Excuse,
    Extension,
    Mark,
    PlatformDeadline,
    ScoreChange,
    SettledAttempt,
    SettledDispute,
    SettledFiles,
    SettledWording,
    in_force,
    one_in_force,
)
from grader.model.lab import Item

from .attempt_notes import (
    flag_attempt,
    flag_better_attempt,
    flag_handed_in_since,
    note_graded_attempt,
)
from .attempts import as_settled, in_order, without_superseded
from .comments import add_comments
from .disputes import flag_disputes, with_verdict, with_wordings
from .doubts import flag_doubts, open_doubts
from .items import apply_items, current_items
from .lateness import (
    LateCost,
    after_slip_days,
    charge,
    delay_of,
    has_penalty,
    percent_lost,
    slip_days_needed,
)
from .marks import apply_marks
from .rows import EVERY_LAB, Attempt, RunRow
from .score_changes import apply_changes
from .scoring import Scorer, total_up, unscored
from .store import Store
from .student_lookup import find_student

# The decisions that give one student a later deadline.
_OWN_DEADLINES: tuple[type[Extension | PlatformDeadline], ...] = (Extension, PlatformDeadline)


class OtherLabs(Protocol):
    """What LabGrades needs from the rest of the course. `CourseGrades` implements it."""

    # Every id and alias that this lab's student has in any lab.
    def ids_of(self, lab: str, who: str) -> list[str]: ...

    # This lab's rows of the students in a group.
    def members_of(self, lab: str, group: str) -> list[Student]: ...

    # The slip days that the student has left after labs with earlier deadlines.
    def slip_days_before(self, lab: str, who: str) -> int: ...

    # The slip days that the student spent on this lab, and has left for the term.
    def slip_days(self, lab: str, who: str) -> SlipDays: ...

    def forget(self) -> None:
        """Clear cached slip days, since a new decision may change how they are spent."""


class LabGrades:
    """A snapshot of one lab's records, and the scorecards that follow from them.

    `grades_of` creates one, which reads the lab's students, attempts, decisions and list of runs.
    Outcomes and files are fetched on demand, so the store must stay open. Scorecards are not
    cached: each is computed on request, from the current rubric and policy.

    It sees the decisions made through `decide`, and no other change. After importing submissions or
    storing runs, create a new one.
    """

    def __init__(
        self,
        store: Store,
        lab: Lab,
        lab_version: str | None,
        others: OtherLabs,
        *,
        only: Student | None = None,
    ) -> None:
        """`lab_version` is the lab's current version. Results for any other are stale.

        With `only`, no other student's records are read.
        """
        self.store = store
        self.lab = lab
        self.lab_version = lab_version
        # Read before the decisions, so that every one up to this number is among them.
        self.last_decision = store.last_decision()
        who = only.id if only else None
        self.students = {only.id: only} if only else store.students(lab.name)
        self.attempts = store.attempts(lab.name, who)
        self.decisions = store.decisions(lab.name, who)
        self.runs = store.runs(lab.name, self._file_sets_of(only.id) if only else None)
        if only:
            self.decisions |= store.decisions(lab.name, WHOLE_CLASS)
        self.course_decisions = store.decisions(EVERY_LAB)
        self._last_lab_version = store.last_lab_version(lab.name)
        # A version is the lab's digest and then those of its tools, joined by ", ".
        if (
            lab_version
            and self._last_lab_version
            and {*lab_version.split(", ")} <= {*self._last_lab_version.split(", ")}
        ):
            # The stored version only adds the versions of tools, which a TA may not have.
            self.lab_version = self._last_lab_version
        self._others = others
        self._scorers: dict[str, Scorer] = {}

    def _file_sets_of(self, who: str) -> list[str]:
        """Return the file sets of the student's attempts, and staff's replacements for them."""
        repairs = [each for each in self.decisions_on(who) if isinstance(each, SettledFiles)]
        attempts = self.attempts.get(who, [])
        return [*(each.file_set for each in attempts), *(each.file_set for each in repairs)]

    def find(self, text: str) -> Student:
        return find_student(self.students, text, self.lab.name)

    def report(self, students: Sequence[str] | None = None) -> Report:
        """Return a report on these students. By default it covers every row not dismissed."""
        if students is None:
            in_class = (who for who in self.students if not self.is_dismissed(who))
            students = sorted(in_class, key=lambda who: (who.casefold(), who))
        return Report(
            lab=self.lab.name,
            title=self.lab.title,
            max_score=self.lab.max_score,
            scorecards=[self.scorecard(who) for who in students],
        )

    # Staff decisions

    def decisions_on(self, who: str) -> list[AnyDecision]:
        """Return all decisions on a student, oldest first, even replaced and withdrawn ones."""
        return self.decisions.get(who, [])

    def decide(self, decision: AnyDecision) -> AnyDecision:
        """Store a decision, and return it with its number."""
        decision = replace(decision, number=self.store.decide(self.lab.name, decision))
        self.decisions.setdefault(decision.student, []).append(decision)
        self._others.forget()
        vars(self).pop("_possible_owners", None)  # A dismissal changes them.
        return decision

    def is_dismissed(self, who: str) -> bool:
        """Return whether this row is unmatched work that staff have ruled to be nobody's."""
        if not self.students[who].doubt:
            return False
        ruling = one_in_force(self.decisions_on(who), Dismissal)
        attempts = {attempt.id for attempt in self.attempts.get(who, [])}
        return ruling is not None and attempts <= set(ruling.attempts)

    def items(self) -> dict[str, Item]:
        """Return the lab's current rubric items, by id."""
        return current_items(self.lab, self.decisions_on(WHOLE_CLASS))

    # Which attempt counts

    def history(self, who: str) -> list[Attempt]:
        """Return a student's attempts, earliest first, with staff corrections applied."""
        stored = self.attempts.get(who, [])
        # A "missing" record counts as an attempt only if there is no other.
        attempts = [attempt for attempt in stored if attempt.problem != "missing"] or stored[-1:]
        decisions = self.decisions_on(who)
        zone = self.lab.course.zone
        attempts = without_superseded(attempts, decisions)
        return in_order([as_settled(attempt, decisions, zone) for attempt in attempts])

    def contenders(self, who: str) -> list[Attempt]:
        """Return the attempt that counts, or every attempt if the policy is to count the best."""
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
            on_time = [attempt for attempt in attempts if not self._delay(who, attempt)]
            attempts = on_time or attempts
        return attempts[-1:]

    def deadline(self, who: str) -> datetime | None:
        """Return the student's deadline: the latest of the due date and their extensions."""
        due = self.accommodated(self._ids_in_course(who))
        if due is None:
            return None
        extensions = [one_in_force(self.decisions_on(who), kind) for kind in _OWN_DEADLINES]
        return max([due, *(each.until for each in extensions if each)])

    def group_deadline(self, who: str) -> datetime | None:
        """Return the latest deadline of the student and of those who share their attempts."""
        group, own = self.students[who].group, self.deadline(who)
        if not (own and group and self.lab.policy.groups):
            return own
        members = self._others.members_of(self.lab.name, group)
        deadlines = (self._including(each).deadline(each.id) for each in members)
        return max([own, *filter(None, deadlines)])

    def _including(self, student: Student) -> LabGrades:
        """Return these grades if they hold the student's records, or else read those."""
        if student.id in self.students:
            return self
        return LabGrades(self.store, self.lab, self.lab_version, self._others, only=student)

    def accommodated(self, ids: Sequence[str]) -> datetime | None:
        """Return the due date plus any accommodation for these ids, before lab extensions."""
        if self.lab.due is None:
            return None
        granted = [one_in_force(self.course_decisions.get(each, []), Accommodation) for each in ids]
        return self.lab.due + timedelta(
            days=max((each.days for each in granted if each), default=0)
        )

    def course_decisions_on(self, who: str) -> list[AnyDecision]:
        """Return the student's course-wide decisions, under any of their ids."""
        by_id = [self.course_decisions.get(each, []) for each in self._ids_in_course(who)]
        return [decision for decisions in by_id for decision in decisions]

    def _ids_in_course(self, who: str) -> list[str]:
        """Return all of the student's ids, since another lab may use a different one."""
        if not self.course_decisions:  # Then no other lab need be read.
            return []
        return list(dict.fromkeys([who, *self._others.ids_of(self.lab.name, who)]))

    def _delay(self, who: str, attempt: Attempt) -> timedelta:
        return delay_of(attempt.submitted, self.deadline(who), self.lab.policy.late)

    # Slip days

    def slip_days_spent(self, who: str, available: int) -> int:
        """Return the slip days spent on this lab, given how many earlier labs left available."""
        contenders = self.contenders(who)
        if not contenders or not available or in_force(self.decisions_on(who), Excuse):
            return 0
        # Scores are worked out only if there are several attempts to choose from.
        attempt = contenders[0] if len(contenders) == 1 else self._best(who, available)[1]
        return self._slip_days_for(who, attempt, available)

    def _slip_days_for(self, who: str, attempt: Attempt, available: int) -> int:
        """Return how many of the `available` slip days this attempt would spend."""
        if attempt.problem == "missing" or not available:
            return 0
        allowed = min(available, self.lab.slip_days)
        return slip_days_needed(self._delay(who, attempt), allowed, self.lab.policy.late)

    def cost_of_handing_in(self, who: str, moment: datetime | None) -> LateCost:
        """Return what an attempt at this local time would cost the student, if it counted."""
        policy = self.lab.policy.late
        delay = delay_of(moment, self.deadline(who), policy)
        has_slip_days = bool(delay and self.lab.course.slip_days)
        available = self._others.slip_days_before(self.lab.name, who) if has_slip_days else 0
        days = slip_days_needed(delay, min(available, self.lab.slip_days), policy)
        so_far = self._others.slip_days(self.lab.name, who) if days else SlipDays(0, 0, 0)
        percent = percent_lost(after_slip_days(delay, days, policy), policy)
        return LateCost(delay, days, percent, days > so_far.spent + so_far.left)

    # Which run counts

    def file_sets(self, students: Sequence[str] | None = None) -> list[str]:
        """Return the digests of the file sets that may count, without duplicates."""
        file_sets = []
        for who in students or self.students:
            file_sets += [
                attempt.file_set for attempt in self.contenders(who) if not attempt.problem
            ]
        return list(dict.fromkeys(file_sets))

    def ungraded(self, students: Sequence[str] | None = None) -> list[str]:
        """Return the file sets that have no result for the lab's current version."""
        return [
            file_set
            for file_set in self.file_sets(students)
            if not self._has_current_result(file_set)
        ]

    def _has_current_result(self, file_set: str) -> bool:
        return any(not row.failed for row in self._current_runs(file_set))

    def _current_runs(self, file_set: str) -> list[RunRow]:
        return [row for row in self.runs.get(file_set, []) if row.lab_version == self.lab_version]

    def best_run(self, file_set: str) -> RunRow | None:
        """Return the run that counts for a file set.

        A run without a grader error is preferred, then one of the current lab version, then one of
        the version last graded, then the latest.
        """

        def rank(row: RunRow) -> tuple[bool, bool, bool, int]:
            return (
                not row.failed,
                row.lab_version == self.lab_version,
                row.lab_version == self._last_lab_version,
                row.id,
            )

        return max(self.runs.get(file_set, []), key=rank, default=None)

    def scorer(self, lab_version: str) -> Scorer:
        """Return the Scorer that applies today's rubric to this version's tests."""
        if lab_version not in self._scorers:
            self._scorers[lab_version] = Scorer(self.lab, self.store.plan(lab_version))
        return self._scorers[lab_version]

    # The scorecard

    def scorecard(self, who: str) -> Scorecard:
        """Return the student's scorecard, for the attempt that counts."""
        has_slip_days = bool(self.lab.course.slip_days and self.lab.due)
        available = self._others.slip_days_before(self.lab.name, who) if has_slip_days else 0
        if self.attempts.get(who):
            card, attempt = self._best(who, available)
            self._explain_choice(card, attempt, available)
        else:
            card = self._scorecard(who, None, available)
        if has_slip_days and not card.student.doubt:
            card.slip_days = self._others.slip_days(self.lab.name, who)
            card.notes.append(_slip_days_note(card.slip_days))
        return card

    def _best(self, who: str, slip_days: int) -> tuple[Scorecard, Attempt]:
        """Return (scorecard, attempt) for the best-scoring attempt of those that may count.

        A tie goes to the attempt that spends fewer slip days, and then to the latest.
        """

        def rank(pair: tuple[Scorecard, Attempt]) -> tuple[Fraction, int]:
            return _score_key(pair[0]), -self._slip_days_for(who, pair[1], slip_days)

        latest_first = reversed(self.contenders(who))
        cards = [(self._scorecard(who, attempt, slip_days), attempt) for attempt in latest_first]
        card, attempt = max(cards, key=rank) if len(cards) > 1 else cards[0]
        if card.score is not None and any(other.score is None for other, _ in cards):
            card.flags.append(StaffMessage("Another attempt has no score, and might be the best."))
        return card, attempt

    def _explain_choice(self, card: Scorecard, attempt: Attempt, slip_days: int) -> None:
        """Note which attempt was graded, and flag it if staff should check the choice."""
        who = card.student.id
        attempts = self.history(who) if len(self.attempts[who]) > 1 else [attempt]
        note_graded_attempt(card, attempt, attempts)
        if card.status == "excused":
            return
        if settled := one_in_force(self.decisions_on(who), SettledAttempt):
            flag_handed_in_since(card, settled, attempts, self.lab.name)
            return
        position = attempts.index(attempt)
        flag_attempt(card, attempt, position + 1, self.lab.name)
        if not any(adjustment.kind == "late" for adjustment in card.adjustments):
            return
        # Compare it with the latest earlier attempt that has a smaller late penalty.
        lost = self._percent_lost(who, attempt)
        for number, earlier in reversed(list(enumerate(attempts[:position], 1))):
            if not earlier.problem and self._percent_lost(who, earlier) < lost:
                other = self._scorecard(who, earlier, slip_days)
                flag_better_attempt(card, other, number, self.lab.name)
                return

    def _percent_lost(self, who: str, attempt: Attempt) -> Fraction:
        return percent_lost(self._delay(who, attempt), self.lab.policy.late)

    @cached_property
    def _possible_owners(self) -> set[str]:
        """Return the students to whom an unmatched submission might belong."""
        unmatched = [row for row in self.students.values() if row.doubt]
        return {who for row in unmatched if not self.is_dismissed(row.id) for who in row.might_be}

    def _scorecard(self, who: str, attempt: Attempt | None, slip_days: int) -> Scorecard:
        """Build the scorecard for one attempt, with `slip_days` available to spend."""
        student = self.students[who]
        card = Scorecard(student, "missing", self.lab.max_score, deadline=self.deadline(who))
        card.is_extended = card.deadline != self.lab.due
        run = self._fill_in_attempt(card, attempt) if attempt else None
        if not card.parts:
            card.parts = [unscored(part) for part in self.lab.parts]

        # Staff decisions come before the total, since they change the parts' scores.
        if decisions := self.decisions_on(who):
            apply_marks(card, in_force(decisions, Mark))
            if applied := in_force(decisions, AppliedItem):
                apply_items(card, applied.values(), self.items(), self.lab)
            add_comments(card, in_force(decisions, Comment).values())
            if in_force(decisions, Excuse):
                card.status = "excused"

        # A submission with no certain owner gets no score.
        if student.doubt and card.status != "excused":
            card.status = "needs_review"
            card.notes.append(student.doubt)
            card.problem = student.doubt
        may_own_work = card.status == "missing" and who in self._possible_owners
        card.is_in_doubt = bool(student.doubt) or may_own_work

        # Flag what staff should check, then work out the total and what changes it.
        if card.status == "graded":
            flag_disputes(card, self.lab.name)
            if attempt and run:
                confirmed = in_force(decisions, ConfirmedScore).get(card.file_set)
                notes = (*attempt.notes, *run.notes, *run.refusals)
                doubts = [note for note in notes if note.is_doubt]
                card.doubts = open_doubts(card, doubts, run.suspicions, confirmed)
            flag_doubts(card, self.lab.name)
            total_up(card, self.lab)
            if attempt:
                self._apply_lateness(card, attempt, slip_days)
        if decisions:
            apply_changes(card, in_force(decisions, ScoreChange).values())
        return card

    def _fill_in_attempt(self, card: Scorecard, attempt: Attempt) -> Run | None:
        """Copy the attempt's details and results to the card, and return its run, if any."""
        card.notes = list(map(str, attempt.notes))
        card.submitted = attempt.submitted
        card.uploads = attempt.uploads
        card.group = attempt.group
        card.source = attempt.source
        card.label = attempt.label
        if attempt.problem:
            card.status = attempt.problem
            # There are no files to grade, so the digest of the raw uploads stands in for theirs.
            card.file_set = attempt.uploads
            card.problem = attempt.notes[-1].text if attempt.notes else ""
            return None
        card.status = "pending"
        card.file_set = attempt.file_set
        row = self.best_run(attempt.file_set)
        if row is None:
            return None
        run = self.store.run(row)
        self._fill_in_run(card, row, run)
        return run

    def _fill_in_run(self, card: Scorecard, row: RunRow, run: Run) -> None:
        """Copy a run's results to the card, with staff's verdicts on disputed tests applied."""
        card.stale = row.lab_version != self.lab_version
        card.notes += map(str, run.notes)
        card.protections = run.protections
        card.diagnosis = run.diagnosis
        if run.diagnosis and not self.lab.policy.point_at_bugs:
            card.diagnosis = replace(run.diagnosis, is_only_for_staff=True)
        if row.failed:
            card.status = "grader_error"
            card.flags.append(advised(run.error, "", "regrade"))
            return
        card.status = "graded"
        outcomes = run.outcomes
        settled_by_file_set = in_force(self.decisions_on(card.student.id), SettledDispute)
        if settled := settled_by_file_set.get(row.file_set):
            outcomes = with_verdict(outcomes, settled)
        if any(outcome.wordings for outcome in outcomes.values()):
            verdicts = in_force(self.decisions_on(WHOLE_CLASS), SettledWording)
            outcomes = with_wordings(outcomes, verdicts.values())
        card.parts = self.scorer(row.lab_version).parts(outcomes, run.shapes)
        # An old run was chosen over runs of the current version, so those all failed.
        if card.stale and (retries := self._current_runs(row.file_set)):
            error = self.store.run(retries[-1]).error
            text = f"The regrade failed, so the earlier result stands. {error}"
            card.flags.append(advised(text, "", "regrade"))

    def _apply_lateness(self, card: Scorecard, attempt: Attempt, slip_days: int) -> None:
        """Take the late penalty, or say why a submission that is marked late has none."""
        policy = self.lab.policy.late
        spent = self._slip_days_for(card.student.id, attempt, slip_days)
        charge(card, delay_of(attempt.submitted, card.deadline, policy), policy, slip_days=spent)
        if attempt.submitted or not attempt.marked_late:
            return
        # The platform's late flag means little once the student has their own deadline.
        if self.lab.due and card.deadline == self.lab.due and has_penalty(policy):
            text = "Marked late by the platform, with no time, so no penalty is taken."
            card.flags.append(advised(text, "Give the time with settle.", "settle"))
        else:
            card.notes.append("The platform marked this late. No penalty is taken.")


def _score_key(card: Scorecard) -> Fraction:
    """Return the score as a sort key. A missing score sorts below 0."""
    return Fraction(-1) if card.score is None else card.score


def _slip_days_note(days: SlipDays) -> str:
    return f"Slip days: {days.spent} spent on this lab, and {days.left} of {days.budget} left."
