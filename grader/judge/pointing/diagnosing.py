"""Mends a submission a function at a time, helpers first, and says where."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from grader.analysis.edits.borrowing import Donor, borrowed_edits
from grader.analysis.edits.edit import Edit
from grader.analysis.edits.general import Unit, general_edits, units_in
from grader.judge.answer_key import KeyEntry
from grader.judge.budget import Stuck, watchdog
from grader.judge.judge import Judge
from grader.judge.kinds.calls.evaluation import expression
from grader.judge.kinds.interface import kind_named
from grader.model import Outcome, storable
from grader.model.diagnosis import Diagnosis, Fix, Suspect

from .search import Found, Search
from .tracing import trace_of
from .trying import Line, Trier

_WORK_IN_ALL = 3600
_WORK_ON_A_FUNCTION = 2400
_MOST_SUSPECTS = 2
_LONGEST_FILE = 40_000


@dataclass(frozen=True)
class Help:
    """What there is at grading, and not at home."""

    further: Mapping[str, KeyEntry] = field(default_factory=dict)
    """For each function, a test of inputs that the lab doesn't have."""
    donors: Mapping[str, Sequence[Donor]] = field(default_factory=dict)


def diagnose(
    judge: Judge, files: Mapping[str, bytes], passed: Mapping[str, bool], help: Help
) -> Diagnosis:
    """`passed` says how each test went, by its id. No other is run."""
    entries = [entry for entry in judge.key.entries if entry.test.id in passed]
    kinds = {
        entry.test.id: kind_named(judge.bench.checks[entry.test.check].kind) for entry in entries
    }
    tests = [e for e in entries if kinds[e.test.id].tests_behaviour and not e.test.rule]
    if all(passed[entry.test.id] for entry in tests):
        return Diagnosis()
    try:
        submission = judge.admit(files)
        if submission.loaded.fatal:
            return Diagnosis()
        with watchdog():
            mender = _Mender(Trier(submission), tests, passed, help)
            trace = trace_of(submission, mender.public_failures())
            mender.mend()
    except (Stuck, RecursionError):
        return Diagnosis()
    finally:
        judge.bench.supervisor.stop()
    changed = mender.trier.changed_files(mender.edits)
    diagnosis = Diagnosis(unwritten=tuple(mender.unwritten), trace=trace)
    if not changed:
        return storable(diagnosis)
    # The search ran on short limits and in one place, so its word isn't the last.
    promised = {test for fix in mender.fixes for test in fix.tests}
    promised.update(test for test in passed if passed[test])
    is_whole = all(entry.test.id in promised for entry in tests)
    run = judge.grade({**files, **changed}, passed if is_whole else promised)
    failed = {test for test, outcome in run.outcomes.items() if outcome.failure}
    if run.error or failed & promised:
        return storable(diagnosis)
    mended = {name: text.decode() for name, text in changed.items()}
    return storable(
        Diagnosis(
            fixes=tuple(mender.fixes),
            mended=mended if is_whole else {},
            is_complete=is_whole and not failed,
            unwritten=diagnosis.unwritten,
            trace=trace,
        )
    )


class _Mender:
    """Making it runs each test once. `mend` then fills in `fixes` and `edits`."""

    def __init__(
        self, trier: Trier, tests: list[KeyEntry], passed: Mapping[str, bool], help: Help
    ) -> None:
        self.trier = trier
        self.fixes: list[Fix] = []
        self.edits: list[Edit] = []
        self.unwritten: list[str] = []
        self._help = help
        texts = [text for text in trier.texts.values() if len(text.data) < _LONGEST_FILE]
        self._units = [unit for text in texts for unit in units_in(text)]
        self._outcomes: dict[str, Outcome] = {}
        self._lines: dict[str, set[Line]] = {}
        self._tests = sorted(tests, key=lambda entry: (round(entry.seconds, 2), len(entry.answers)))
        self._run_all()
        # Some pass only with more time, or with the staff's helpers.
        self._tests = [e for e in self._tests if self._fails(e) != passed[e.test.id]]

    def _run_all(self) -> None:
        for entry in self._tests:
            self._outcomes[entry.test.id], self._lines[entry.test.id] = self.trier.covering(entry)

    def _fails(self, entry: KeyEntry) -> bool:
        return self._outcomes[entry.test.id].word != "passed"

    def public_failures(self) -> list[tuple[KeyEntry, Outcome]]:
        public = [entry for entry in self._tests if self._fails(entry) and not entry.test.hidden]
        return [(entry, self._outcomes[entry.test.id]) for entry in public]

    def _units_run_by(self, entries: Collection[KeyEntry]) -> list[Unit]:
        lines = set().union(*(self._lines[entry.test.id] for entry in entries))
        return [u for u in self._units if any((u.text.file, line) in lines for line in u.lines)]

    def mend(self) -> None:
        given_up: set[str] = set()
        hopeless: list[Unit] = []
        while self.trier.work < _WORK_IN_ALL:
            groups: dict[str, list[KeyEntry]] = {}
            for entry in filter(self._fails, self._tests):
                if _subject_of(entry) not in given_up:
                    groups.setdefault(_subject_of(entry), []).append(entry)
            if not groups:
                return
            subject = min(groups, key=lambda name: len(self._units_run_by(groups[name])))
            given_up.add(subject)
            units = self._units_run_by(groups[subject])
            stubs = [unit.name for unit in units if unit.name and unit.is_unwritten]
            self.unwritten += [name for name in stubs if name not in self.unwritten]
            is_possible = not stubs and not any(unit in hopeless for unit in units)
            if not (is_possible and self._mend(subject, groups[subject], units)):
                hopeless += [unit for unit in units if unit.name == subject]

    def _mend(self, subject: str, group: list[KeyEntry], units: list[Unit]) -> bool:
        failing = [(entry, self._outcomes[entry.test.id]) for entry in group]
        passing = [
            entry
            for entry in self._tests
            if not self._fails(entry)
            and any(u in units for u in self._units_run_by([entry]) if u.name or u.lines)
        ]
        further = [self._help.further[subject]] if subject in self._help.further else []
        search = Search(self.trier, self.edits, failing, passing, further)
        search.limit = min(_WORK_IN_ALL, self.trier.work + _WORK_ON_A_FUNCTION)
        # A helper that passes its own tests is the less likely place.
        vouched = {_subject_of(entry) for entry in passing} - {subject}
        units = sorted(units, key=lambda unit: (unit.name in vouched, not unit.name))
        edits = sorted((e for unit in units for e in general_edits(unit)), key=lambda e: e.rank)
        everywhere = set.intersection(*(self._lines[entry.test.id] for entry in group))
        found = search.single([e for e in edits if not e.needs or (e.file, e.needs) in everywhere])
        if found is None:
            donors = self._help.donors
            loans = [e for unit in units for e in borrowed_edits(unit, donors.get(unit.name, ()))]
            small = [loan for loan in loans if len(loan.lines) == 1]
            found = search.borrowed(small) or search.borrowed([e for e in loans if e not in small])
            found = found or search.pair(edits, small[:20])
        self.trier.put([*self.edits, *(found.edits if found else ())])
        if found is None:
            return False
        before = list(filter(self._fails, self._tests))
        self.edits += found.edits
        self._run_all()
        self.fixes.append(self._fix(found, [entry for entry in before if not self._fails(entry)]))
        return True

    def _fix(self, found: Found, mended: list[KeyEntry]) -> Fix:
        first = found.edits[0]
        places = {
            (edit.file, line): edit for edit in (*found.edits, *found.others) for line in edit.lines
        }
        suspects = [self._suspect(edit, line) for (_, line), edit in sorted(places.items())]
        diffs: list[str] = []
        for file, text in self.trier.changed_files(found.edits).items():
            old, new = self.trier.texts[file].source_file.lines, text.decode().split("\n")
            diffs += difflib.unified_diff(old, new, file, file, n=1, lineterm="")
        owners = (u for u in self._units if u.text.file == first.file and _is_in(first.lines[0], u))
        return Fix(
            function=next(owners, self._units[-1]).name,
            tests=tuple(entry.test.id for entry in mended),
            suspects=tuple(suspects) if len(suspects) <= _MOST_SUSPECTS else (),
            are_alternatives=bool(found.others),
            changes=sum(max(1, len(edit.lines)) for edit in found.edits),
            is_public=any(not entry.test.hidden for entry in mended),
            diff="\n".join(diffs),
            summary=", and ".join(dict.fromkeys(edit.summary for edit in found.edits)),
        )

    def _suspect(self, edit: Edit, line: int) -> Suspect:
        source_file = self.trier.texts[edit.file].source_file
        place = source_file.place(line)
        if len(self.trier.texts) > 1:
            place += f" of {edit.file}"
        return Suspect(edit.file, line, place, source_file.line(line), edit.topic)


def _is_in(line: int, unit: Unit) -> bool:
    return getattr(unit.node, "lineno", 0) <= line <= (getattr(unit.node, "end_lineno", 0) or 0)


def _subject_of(entry: KeyEntry) -> str:
    """The function that a test is about, as far as can be told."""
    if entry.answers:
        return expression(entry.answers[0].call).function.rpartition(".")[2]
    if entry.node:
        return entry.sample.partition("(")[0] or entry.test.check
    return ""
