"""The run on the reference, which fixes the list of tests and their answers, or shows that the lab is broken."""

from __future__ import annotations

import ast
import builtins
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any, NoReturn

from msgspec.structs import replace

from grader.errors import LabError, suggestion
from grader.model import Check, Failure, Outcome, Test
from grader.sandbox.box import frames_of, was_thrown
from grader.sandbox.handles import CannotCross
from grader.sandbox.launch import SandboxError
from grader.sandbox.link import Breach
from grader.sandbox.wire import WireError

from .calls import Attempt, NotPlain, expression, freeze, perform, run_setup, setup_names
from .explain import explain
from .guards import with_tripwire
from .judge import Judge, Stuck, defined_in, watchdog
from .key import CHECKS_FILE, Answer, Entry, solution_files
from .rules import Inspection, Rule
from .scopes import Definition
from .show import Verbatim, draw, show_call
from .source import Source, Unit

_MOST_BREACHES = 10


def prepare(judge: Judge, places: Mapping[str, str]) -> None:
    """Fill in the judge's empty key. `places` says where each check is written. Raises LabError."""
    with watchdog():
        try:
            _Preparation(judge, places).run()
        except Stuck:
            raise LabError(f"The tests of {judge.exam.lab} loop without end, even on the reference.") from None
        finally:
            judge.student.link.stop()


def answer_what_it_can(judge: Judge, check: Check) -> list[Answer]:
    """The reference's answers to a check's calls, passing over those that it fails on."""
    preparation, answers, slow = _Preparation(judge, {}), [], 0
    preparation.load()
    for call in judge.exam.drawn[check.id]:
        judge.begin(judge.budget())
        with suppress(LabError, NotPlain, WireError, CannotCross):
            answer = preparation.answer(check, call)
            answers += [answer] if judge.student.link.wall_used() < 0.02 else []
        if (slow := slow + bool(judge.student.breach)) > _MOST_BREACHES:
            break
    return answers


def _callee(call: str) -> str:
    """A function's name, or a method's after a dot."""
    return "".join(expression(call).function.rpartition(".")[1:])


class _Preparation:
    def __init__(self, judge: Judge, places: Mapping[str, str]) -> None:
        self.judge, self.exam, self.key, self.places = judge, judge.exam, judge.key, places
        self.source = Source(self.exam, solution_files(self.exam))
        self.source.files = with_tripwire(self.source.files, self.exam.files)
        self.entries: dict[str, list[Entry]] = {check.id: [] for check in self.exam.checks}
        self.notes: list[str] = []

    def broken(self, check: Check, message: str) -> NoReturn:
        notes = "".join(f"\nIn the reference: {note}" for note in self.notes)
        raise LabError(f"{self.places.get(check.id, self.exam.lab)}: {message}{notes}")

    def reference_fails(self, check: Check, name: str, outcome: Outcome) -> NoReturn:
        failure = outcome.failure or Failure("")
        facts = {"call": failure.call, "expected": failure.expected, "actual": failure.actual}
        facts["at"] = f"{failure.file}, line {failure.line}" if failure.line else ""
        details = "".join(f"\n  {label}: {text}" for label, text in facts.items() if text)
        self.broken(
            check, f"the reference fails {name}. Correct the test or the reference.\n  {failure.cause}{details}"
        )

    def load(self) -> Inspection:
        judge = self.judge
        self._check_the_text()
        inspection, loaded = judge.admit(self.source, defined_in(self.source) or ["main"], judge.generous_budget())
        self.notes = [note for note in loaded.notes if "try your own" not in note]
        if loaded.fatal:
            self.reference_fails(self.exam.checks[0], "to load", loaded.fatal)
        self._share_out_names()
        return inspection

    def run(self) -> None:
        judge, student, inspection = self.judge, self.judge.student, self.load()
        student.expected_names, student.used_names = (), set()
        rules = [check for check in self.exam.checks if check.kind == "rule"]
        for hidden in (False, True):
            checks = [check for check in self.exam.checks if check.hidden == hidden]
            for check in checks:
                if check.kind in ("call", "generate"):
                    self._record_calls(check)
                elif check.kind == "doctest":
                    self._record_doctests(check)
            self._run_pytest([check for check in checks if check.kind == "pytest"])
            # A rule is hidden if only hidden tests run the code that meets it.
            for check in [check for check in rules if not self.entries[check.id]]:
                name, outcome = judge.rules[check.id].name, inspection.judge(judge.rules[check.id], student.link.ran)
                if outcome.word == "passed":
                    self.entries[check.id].append(Entry(Test(name, name, check.id, hidden=hidden, rule=True)))
                elif hidden:
                    self.reference_fails(check, "this rule", outcome)
        helpers = {name for check in self.exam.checks for name in check.stand_ins}
        self.key.names = sorted(student.used_names | (helpers if student.used_names else set()))
        self._finish()

    def _check_the_text(self) -> None:
        for unit in [*self.source.units.values(), Unit(CHECKS_FILE, self.exam.reference.get(CHECKS_FILE, b""))]:
            for slip in unit.slips:
                folder = "assignments" if unit.file in self.exam.staff_files else "reference"
                raise LabError(f"{folder}/{self.exam.lab}/{slip.file}, line {slip.line}: {slip.cause}")
        try:
            run_setup(self.exam.setup)
        except Exception as error:
            raise LabError(f"{self.places.get('setup')}: 'setup' fails with {type(error).__name__}: {error}") from None
        helpers = [
            node.name for unit in self.source.own for node in ast.walk(unit.tree) if isinstance(node, Definition)
        ]
        for check in self.exam.checks:
            for name in set(check.stand_ins) - set(defined_in(self.source)):
                self.broken(check, f"the reference has no '{name}' to stand in. {suggestion(name, helpers)}")
            if check.kind != "rule":
                continue
            if check.subject not in self.exam.files and check.subject.rpartition(".")[2] not in helpers:
                advice = suggestion(check.subject, [*helpers, *self.exam.files])
                self.broken(check, f"'{check.subject}' is no function or file of the reference. {advice}")
            try:
                Rule(check, helpers)
            except ValueError as error:
                self.broken(check, str(error))

    def _share_out_names(self) -> None:
        """A name in a call is the setup's, else the module's, else Python's. What the reference merely imports
        from the standard library is Python's too: no student need import it."""
        calls = [call for check in self.exam.checks for call in self._calls(check)]
        wanted = {name for call in calls for name in expression(call).free} - setup_names(self.exam.setup)
        for check in self.exam.checks:
            if check.kind == "doctest":
                from .doctests import names_in

                wanted = wanted.union(*(names_in(text) for _, text in self._docstrings(check)))
        defined = set(self.judge.student.defined_names())
        self.key.imports = {name: name for name in sorted(wanted - defined) if name in sys.stdlib_module_names}
        for unit in self.source.own:
            for name in wanted:
                for value in unit.names.module.bindings.get(name, []):
                    dotted = unit.names.imported(value) if isinstance(value, ast.alias) else ""
                    if dotted and dotted.partition(".")[0] not in self.source.units:
                        self.key.imports[name] = dotted
        self.key.names = sorted(defined - self.key.imports.keys())

    def _docstrings(self, check: Check) -> list[tuple[str, str]]:
        from .doctests import docstrings, names_in

        try:
            found = [(name, text) for name, text in docstrings(self.source, check.text) if names_in(text)]
        except (ValueError, SyntaxError) as error:
            self.broken(check, f"an example in {check.text} can't be read: {error}")
        if not found:
            advice = suggestion(check.text, [*defined_in(self.source), *self.exam.files])
            self.broken(check, f"the reference has no docstring with >>> examples in '{check.text}'. {advice}")
        return found

    def _record_doctests(self, check: Check) -> None:
        from .doctests import examples_only, run_doctest

        for name, text in self._docstrings(check):
            test = Test(f"doctest:{name}", f"The examples of {name}", check.id, hidden=check.hidden)
            self.judge.begin(self.judge.generous_budget(), echo=True)
            outcome = run_doctest(text, Attempt(self.judge.student, self.source, self.exam.setup, self.key, {}))
            if outcome.failure:
                self.reference_fails(check, f"the examples of {name}", outcome)
            self.entries[check.id].append(Entry(test, self.judge.student.link.wall_used(), node=examples_only(text)))

    def _calls(self, check: Check) -> tuple[str, ...]:
        return (check.text,) if check.kind == "call" else self.exam.drawn.get(check.id, ())

    def _record_calls(self, check: Check) -> None:
        judge = self.judge
        entry = Entry(Test(check.text, check.text, check.id, hidden=check.hidden))
        if check.kind == "generate":
            name = f"{expression(check.text).function.rpartition('.')[2]} on {len(self._calls(check))} generated inputs"
            entry.test = replace(entry.test, name=name)
        judge.begin(judge.generous_budget())
        for call in self._calls(check):
            judge.student.reimport()
            try:
                entry.answers.append(self.answer(check, call))
            except (NotPlain, WireError, CannotCross) as error:
                problem = (
                    f"gives a {error}, which" if isinstance(error, NotPlain) else f"has a value that {error}, and so"
                )
                self.broken(
                    check, f"{call} {problem} can't be compared. Reduce it to plain data, or use a pytest test."
                )
        entry.seconds = judge.student.link.wall_used()
        self.entries[check.id].append(entry)

    def answer(self, check: Check, call: str) -> Answer:
        student = self.judge.student
        known = [*self.key.names, *self.key.imports, *setup_names(self.exam.setup)]
        for name in expression(call).free:
            if name not in known and not hasattr(builtins, name):
                self.broken(
                    check,
                    f"{call} uses '{name}', which the reference doesn't define. {suggestion(name, self.key.names)}",
                )
        before = student.requests
        seen = perform(call, student, self.exam.setup, self.key)
        if student.requests == before:
            self.broken(check, f"{call} uses nothing from the student's file, so it tests nothing.")
        error, output = seen.error, student.console.output()
        if error is None:
            arguments = freeze(seen.arguments, lenient=True)
            return Answer(
                call, freeze(seen.result), output=output, arguments=arguments, picture=self._picture(check, call)
            )
        if frames_of(error) is None:
            self.broken(check, f"{call} fails with {type(error).__name__}: {error}. Correct the call.")
        place = self.source.deepest(frames_of(error) or ())
        if not was_thrown(error) or (place and place[0].line(place[1].line).startswith("assert")):
            self.reference_fails(check, call, explain(error, self.source, student))
        return Answer(call, raised=type(error).__name__, raised_at=seen.steps)

    def _picture(self, check: Check, call: str) -> str:
        if not check.picture:
            return ""
        reference, line = self.judge.reference, expression(call)
        if not line.is_call or line.before:
            self.broken(check, f"'picture' needs a plain call, and {call} isn't one.")
        text = ast.parse(call, mode="eval")
        text.body.func = ast.Name(check.picture)  # type: ignore[attr-defined]
        self.judge.reference.begin(self.judge.generous_budget())
        seen = perform(
            ast.unparse(text), reference, self.exam.setup, replace(self.key, names=[*self.key.names, check.picture])
        )
        try:
            if seen.error:
                raise seen.error
            drawn: Any = seen.result or ""
            return drawn if isinstance(drawn, str) else draw(**drawn)
        except (Exception, Breach) as error:
            self.broken(check, f"the picture {check.picture} in {CHECKS_FILE} fails on {call}: {error!r}")

    def _run_pytest(self, checks: list[Check]) -> None:
        if not checks:
            return
        from .assertions import describe_in_lab, judge_trial
        from .pytests import describe_item, file_of, has_weight, run_slots, selects, uses_gradescope_utils
        from .suite import slots

        judge, suite, folder = self.judge, self.judge.suite, self.judge.lab_folder
        wanted: dict[str, list[tuple[Check, Test]]] = {}
        with suite.active():
            judge.begin(judge.generous_budget(), echo=True)
            collected = suite.collect(list(dict.fromkeys(file_of(check.text) for check in checks)))
            weighted = any(has_weight(i) for items in collected.values() if isinstance(items, list) for i in items)
            for check in checks:
                found = collected[file_of(check.text)]
                if isinstance(found, BaseException):
                    self.broken(check, f"{file_of(check.text)} can't be imported. {describe_in_lab(found, folder)}")
                chosen = {slot: item for slot, item in slots(found).items() if selects(check, item)}
                if not chosen:
                    known = dict.fromkeys(item.nodeid.partition("[")[0] for item in found)
                    self.broken(check, f"there is no test {check.text}. {suggestion(check.text, known)}")
                for slot, item in chosen.items():
                    expects_failure = item.get_closest_marker("xfail") or getattr(
                        getattr(item, "function", None), "__unittest_expecting_failure__", False
                    )
                    if not expects_failure:
                        test = describe_item(item, check)
                        # Under gradescope-utils, a test with no weight among others that have one is worth nothing.
                        if weighted and not has_weight(item) and uses_gradescope_utils(item):
                            test = replace(test, weight=Fraction(0))
                        wanted.setdefault(slot, []).append((check, test))

            for found in collected.values():
                for item in found if isinstance(found, list) else ():
                    if not any(selects(check, item) for check in checks):
                        self.key.unlisted.append(item.nodeid)

            def begin(_: str | None, fresh: bool) -> None:
                judge.begin(judge.generous_budget(), fresh=fresh, echo=True)

            for slot, trial in run_slots(suite, judge.student, wanted, begin):
                check, test = wanted[slot][0]
                if isinstance(trial.error, SandboxError | Stuck):
                    raise trial.error
                if trial.skipped and trial.error is None:
                    continue
                try:
                    if (
                        trial.error
                        and not judge.student.raised(trial.error)
                        and not isinstance(trial.error, AssertionError)
                    ):
                        raise LabError(describe_in_lab(trial.error, folder))
                    outcome = judge_trial(trial, judge.student, self.source, folder)
                except LabError as error:
                    self.broken(check, f"{test.id} fails on the reference. {error}")
                # gradescope-utils never asked that a solution earn all of a set_score. `verify` does.
                if outcome.word != "passed" and not (trial.has_set_score and trial.error is None):
                    self.reference_fails(check, test.id, outcome)
                seconds = max(judge.student.link.wall_used(), judge.tape.wall_used())
                call = judge.student.last_call
                sample = show_call(call.name, *call.arguments(Verbatim)) if call and call.sent else ""
                for check, test in wanted[slot]:
                    self.entries[check.id].append(Entry(test, seconds, node=slot, sample=sample))

    def _finish(self) -> None:
        entries = [entry for group in self.entries.values() for entry in group]
        answers = [answer for entry in entries for answer in entry.answers]
        gives_values = {_callee(a.call) for a in answers if a.result != "null"}
        seen: Counter[str] = Counter()
        for entry in sorted(entries, key=lambda entry: entry.test.hidden):
            seen[entry.test.id] += 1
            if seen[entry.test.id] > 1:
                entry.test = replace(entry.test, id=f"{entry.test.id} #{seen[entry.test.id]}")
            if entry.answers:
                is_procedure = _callee(entry.answers[0].call) not in gives_values
                default = ("arguments", "output", "result") if is_procedure else ("result",)
                entry.compare = self.judge.checks[entry.test.check].compare or default
                unused = {field: "" for field in ("output", "arguments") if field not in entry.compare}
                entry.answers = [replace(answer, **unused) for answer in entry.answers]
        self.key.entries = entries
