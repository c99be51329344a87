"""Mends a submission a function at a time, helpers first, and says where."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from grader.analysis.edits.borrowing import Donor, borrowed_edits
from grader.analysis.edits.edit import Edit
from grader.analysis.edits.general import Unit, general_edits, units_in
from grader.judge.answer_key import KeyEntry
from grader.judge.kinds.calls.evaluation import expression
from grader.judge.trying import Line, Trier
from grader.model import Outcome
from grader.model.diagnosis import Fix, Suspect

from .search import Found, Search
from .tracing import code_line

_WORK_IN_ALL = 3000
_WORK_ON_A_FUNCTION = 2000
_WORK_ON_A_FIRST_LOOK = 1000
_MOST_SUSPECTS = 2
_MOST_LOANS_IN_PAIRS = 20
_LONGEST_FILE = 40_000


@dataclass(frozen=True)
class Help:
    """What there is at grading, and not at home."""

    further: Mapping[str, KeyEntry] = field(default_factory=dict)
    """For each function, a test of inputs that the lab doesn't have."""
    donors: Mapping[str, Sequence[Donor]] = field(default_factory=dict)


class Mender:
    """Making it runs the tests once, quickest first. `mend` then fills in `fixes` and `edits`."""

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
        self._tests: list[KeyEntry] = []
        for entry in sorted(tests, key=lambda entry: (round(entry.seconds, 2), len(entry.answers))):
            if trier.work > _WORK_ON_A_FIRST_LOOK:
                break
            self._run(entry)
            # Some pass only with more time, or with the staff's helpers.
            if self._fails(entry) != passed[entry.test.id]:
                self._tests.append(entry)

    def _run(self, entry: KeyEntry) -> None:
        self._outcomes[entry.test.id], self._lines[entry.test.id] = self.trier.covering(entry)

    @property
    def has_failures(self) -> bool:
        return any(map(self._fails, self._tests))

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
            if not all(entry.test.hidden for entry in groups[subject]):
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
            found = found or search.pair(edits, small[:_MOST_LOANS_IN_PAIRS])
        if found is None:
            self.trier.put(self.edits)
            return False
        public = search.needed_in_public(found)
        before = list(filter(self._fails, self._tests))
        self.edits += found.edits
        self.trier.put(self.edits)
        for entry in self._tests:
            self._run(entry)
        mended = [entry for entry in before if not self._fails(entry)]
        self.fixes.append(self._fix(found, mended, public))
        return True

    def _fix(self, found: Found, mended: list[KeyEntry], public: Collection[Edit]) -> Fix:
        first = found.edits[0]
        places = {
            (edit.file, line): edit for edit in (*found.others, *found.edits) for line in edit.lines
        }
        suspects = [
            self._suspect(edit, line, is_public=edit in public)
            for (_, line), edit in sorted(places.items())
        ]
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
            diff="\n".join(diffs),
            summaries=tuple(sorted({edit.summary for edit in found.edits})),
        )

    def _suspect(self, edit: Edit, line: int, *, is_public: bool) -> Suspect:
        shown = code_line(self.trier.source, edit.file, line)
        return Suspect(edit.file, line, shown.place, shown.source, edit.topic, is_public)


def _is_in(line: int, unit: Unit) -> bool:
    return getattr(unit.node, "lineno", 0) <= line <= (getattr(unit.node, "end_lineno", 0) or 0)


def _subject_of(entry: KeyEntry) -> str:
    """The function that a test is about, as far as can be told."""
    if entry.answers:
        return expression(entry.answers[0].call).function.rpartition(".")[2]
    if entry.node:
        return entry.sample.partition("(")[0] or entry.test.check
    return ""
