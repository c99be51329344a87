"""This module links the grades of a course's labs, for slip days and accommodations.

One lab's score can depend on the others: a slip day spent on lab 1 is not available for lab 2.

A slip day is a late day without a penalty, from a budget for the term. An accommodation moves all
of one student's deadlines. The `Cohort` says which rows of different labs are one person.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from msgspec.structs import replace

from grader.course import Course, Lab
from grader.model import SlipDays, Student
from grader.model.fast_paths import is_on

from .cohort import Cohort, Person
from .lab_grades import LabGrades
from .store import Store

# After this many students have been looked up singly, whole labs are read.
_FEW_STUDENTS = 3


def grades_of(store: Store, lab: Lab, lab_version: str | None) -> LabGrades:
    """Return the whole class's grades for one lab."""
    return CourseGrades(store, lab.course).open(lab, lab_version)


def grades_of_one(
    store: Store, lab: Lab, lab_version: str | None, student: Student, cohorts: CohortCache
) -> LabGrades:
    """Return one student's grades for a lab, without reading the rest of the class."""
    return CourseGrades(store, lab.course, cohorts).open(lab, lab_version, only=student)


class CohortCache:
    """A cache of the Cohort, which is slow to build, for a process that looks up many students."""

    def __init__(self) -> None:
        self._kept: tuple[object, Cohort] | None = None
        """The state of the store when the cohort was built, and the cohort."""

    def of(self, store: Store, labs: list[str]) -> Cohort:
        """Return the cohort of these labs, rebuilding it if any student's row has changed."""
        state = (labs, store.state_of_students())
        kept = self._kept
        # `is_on` is false only if this cache has been switched off through the environment.
        if kept is None or kept[0] != state or not is_on("kept-cohort"):
            kept = self._kept = state, Cohort({lab: store.students(lab) for lab in labs})
        return kept[1]


def by_deadline(labs: Iterable[Lab]) -> list[Lab]:
    """Sort labs by due date. Those without one come last, and ties keep their order."""
    return sorted(labs, key=lambda lab: lab.due or datetime.max)


class CourseGrades:
    """The grades of all of a course's labs.

    It reads other labs only when slip days or an accommodation make them matter.
    """

    def __init__(self, store: Store, course: Course, cohorts: CohortCache | None = None) -> None:
        self._store = store
        self._cohorts = cohorts
        self._course = course
        self._labs_grades: dict[str, LabGrades] = {}
        self._spending: dict[Person, dict[str, int]] = {}
        """For each person looked up so far, the slip days spent, by lab name."""

    def open(self, lab: Lab, lab_version: str | None, *, only: Student | None = None) -> LabGrades:
        """Read one lab's grades, and keep them for later slip-day calculations."""
        self._labs_grades[lab.name] = LabGrades(self._store, lab, lab_version, self, only=only)
        return self._labs_grades[lab.name]

    @cached_property
    def graded_labs(self) -> list[str]:
        """Return the names of the labs that are in the store and still in the course."""
        stored = set(self._store.labs())
        return [
            name for name in self._course.lab_names() if name in stored or name in self._labs_grades
        ]

    @cached_property
    def cohort(self) -> Cohort:
        if self._cohorts:
            return self._cohorts.of(self._store, self.graded_labs)
        students = {}
        for name in self.graded_labs:
            grades = self._labs_grades.get(name)
            students[name] = grades.students if grades else self._store.students(name)
        return Cohort(students)

    def ids_of(self, lab: str, who: str) -> list[str]:
        """Return every id and alias that this student has in any lab."""
        person = self.cohort.person(lab, who)
        rows = person.rows.values() if person else ()
        return [text for row in rows for text in (row.id, *row.aliases)]

    def members_of(self, lab: str, group: str) -> list[Student]:
        return self.cohort.members_of(lab, group)

    # Slip days

    def slip_days_before(self, lab: str, who: str) -> int:
        """Return the slip days that the student has left after labs with earlier deadlines."""
        left = self._course.slip_days
        for name, spent in self._spent(self.cohort.person(lab, who)).items():
            if name == lab:
                break
            left -= spent
        return left

    def slip_days(self, lab: str, who: str) -> SlipDays:
        """Return the slip days that the student spent on this lab, and has left for the term."""
        person = self.cohort.person(lab, who)
        return replace(self.slip_days_of(person), spent=self._spent(person).get(lab, 0))

    def slip_days_of(self, person: Person | None) -> SlipDays:
        """Return the person's slip-day totals for the whole term."""
        spent = sum(self._spent(person).values())
        budget = self._course.slip_days
        return SlipDays(spent, budget - spent, budget)

    def forget(self) -> None:
        """Clear the cache of slip days spent."""
        self._spending.clear()

    @cached_property
    def _dated_labs(self) -> list[Lab]:
        labs = [self._lab(name) for name in self.graded_labs]
        return by_deadline(lab for lab in labs if lab.due)

    def _lab(self, name: str) -> Lab:
        return self._labs_grades[name].lab if name in self._labs_grades else self._course.lab(name)

    def _grades_with(self, lab: Lab, row: Student) -> LabGrades:
        """Return grades of `lab` that include this student.

        The whole class is read only once several students have been looked up.
        """
        if lab.name in self._labs_grades:
            return self._labs_grades[lab.name]
        if len(self._spending) < _FEW_STUDENTS:
            return LabGrades(self._store, lab, None, self, only=row)
        return self.open(lab, None)

    def _spent(self, person: Person | None) -> dict[str, int]:
        """Return the slip days that the person spent on each lab, in deadline order."""
        if person is None:
            return {}
        if person not in self._spending:
            spending = {}
            left = self._course.slip_days
            for lab in self._dated_labs:
                if row := person.rows.get(lab.name):
                    spending[lab.name] = self._grades_with(lab, row).slip_days_spent(row.id, left)
                    left -= spending[lab.name]
            self._spending[person] = spending
        return self._spending[person]
