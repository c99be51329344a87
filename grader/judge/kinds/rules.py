"""Rules on how code is written.

The evidence comes from the source; the trace can only withhold credit.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

from grader.analysis.descriptions import has_docstring, header_words, own_text
from grader.analysis.reach import Method, Reach, Step, on_cycles
from grader.analysis.rule_words import Rule
from grader.analysis.salvage import is_stub
from grader.analysis.scopes import Definition
from grader.analysis.source import Source, SourceFile
from grader.errors import suggestion
from grader.judge.answer_key import KeyEntry
from grader.judge.feedback.errors import failed, missing_name, syntax_failure
from grader.judge.submission import LoadedSubmission
from grader.model import Check, Failure, Outcome, Test

from .interface import BrokenCheck, Kind, reference_fails


class Inspection:
    """The rules applied to one submission.

    Making it plants the probes, so it comes before compiling.
    """

    def __init__(
        self, rules: Collection[Rule], source: Source, staff_files: Mapping[str, bytes]
    ) -> None:
        self._source = source
        self._staff_files = staff_files
        self._reaches = {
            (subject, allowed): Reach(source, subject, allowed=allowed)
            for subject, allowed in {_scope(rule.check) for rule in rules}
        }
        self._found: dict[Rule, list[list[Step]]] = {}
        for rule in rules:
            reach = self._reaches[_scope(rule.check)]
            self._found[rule] = rule.find(reach)
            steps = [step for found in self._found[rule] for step in found]
            if not rule.check.forbidden:
                for witness in filter(None, map(_witness, steps)):
                    source.plant_probe(witness)
            elif steps:
                for method in reach.doubtful:
                    source.plant_probe(_opening(method), reach.function_names())

    def judge(self, rule: Rule, ran: Collection[int]) -> Outcome:
        check, reach = rule.check, self._reaches[_scope(rule.check)]
        if all(is_stub(root) for _, root in reach.roots):
            return missing_name(check.subject, self._source)
        source_file, root = reach.roots[0]
        if check.text in ("header", "docstring"):
            return self._judge_description(rule, source_file, root)
        if not check.forbidden:
            return self._judge_requirement(rule, reach, ran)
        if isinstance(root, ast.Module) and not root.body:
            return failed("rule", Failure(f"{source_file.file} has no code to check."))
        return self._judge_ban(rule, reach, ran)

    def _judge_description(self, rule: Rule, source_file: SourceFile, root: ast.AST) -> Outcome:
        is_header = rule.check.text == "header"
        has_one = self._has_header(source_file) if is_header else has_docstring(root)
        if has_one != rule.check.forbidden:
            return Outcome()
        cause = f"{rule.name}."
        if is_header and not has_one and own_text(source_file).lstrip().startswith(("#", '"', "'")):
            cause += " The one there has no word of your own yet."
        return failed("rule", Failure(cause))

    def _judge_requirement(self, rule: Rule, reach: Reach, ran: Collection[int]) -> Outcome:
        def did_run(step: Step) -> bool:
            witness = _witness(step)
            return witness is None or self._was_reached(witness, ran)

        if _evidence(rule, reach, [list(filter(did_run, steps)) for steps in self._found[rule]]):
            return Outcome()
        if self._may_be_in_unread_code(reach):
            return syntax_failure(self._source.syntax_problems[0], self._source)
        if written := _evidence(rule, reach, self._found[rule]):
            return _at(
                written[0], f"{rule.name}. This line would do, but it never ran during the tests."
            )
        source_file, root = reach.roots[0]
        return _at(
            Step(root, source_file, 0, ()),
            f"{rule.name}, itself or through a helper, and it doesn't.",
        )

    def _may_be_in_unread_code(self, reach: Reach) -> bool:
        """What a rule asks for may be in what didn't compile, or may not have run because of it."""
        if not self._source.syntax_problems:
            return False
        is_about_a_file = any(isinstance(root, ast.Module) for _, root in reach.roots)
        uses_a_stub = any(is_stub(step.node) for step in reach.steps)
        return is_about_a_file or uses_a_stub or self._source.is_program

    def _judge_ban(self, rule: Rule, reach: Reach, ran: Collection[int]) -> Outcome:
        """A method that the subject only might call counts if it was seen to."""
        found = self._found[rule]
        if any(found) and reach.doubtful:
            under = reach.function_names()
            seen = {
                method
                for method in reach.doubtful
                if self._was_reached(_opening(method), ran, under)
            }
            subject, allowed = _scope(rule.check)
            reach = Reach(self._source, subject, seen.__contains__, allowed=allowed)
            found = rule.find(reach)
        written = _evidence(rule, reach, found)
        return _at(written[0], f"{rule.name}, and this line does.") if written else Outcome()

    def _was_reached(
        self, node: ast.AST, ran: Collection[int], under: tuple[str, ...] = ()
    ) -> bool:
        return self._source.probes.get(node, {}).get(under) in ran

    def _has_header(self, source_file: SourceFile) -> bool:
        starter = SourceFile(
            source_file.file, self._staff_files.get(f"starter/{source_file.file}", b"")
        )
        return bool(header_words(source_file) - header_words(starter))


class Rules(Kind):
    judges_last = True

    def validate(self, check: Check, reference: LoadedSubmission) -> None:
        files = reference.bench.bundle.files
        nodes = (
            node for source_file in reference.source.own for node in ast.walk(source_file.tree)
        )
        helpers = [node.name for node in nodes if isinstance(node, Definition)]
        if check.subject not in files and check.subject.rpartition(".")[2] not in helpers:
            advice = suggestion(check.subject, [*helpers, *files])
            raise BrokenCheck(
                check, f"'{check.subject}' is no function or file of the reference. {advice}"
            )
        for name in check.allowed:
            if name == check.subject:
                raise BrokenCheck(check, f"'allow' names {name} itself. Name only its helpers.")
            if name.rpartition(".")[2] not in helpers:
                advice = suggestion(name, helpers)
                raise BrokenCheck(check, f"the reference has no '{name}' to allow. {advice}")
        try:
            Rule(check, helpers)
        except ValueError as error:
            raise BrokenCheck(check, str(error)) from None

    def inspect(self, checks: Sequence[Check], submission: LoadedSubmission) -> None:
        rules = [_rule_for(check) for check in checks]
        submission.inspections["rules"] = Inspection(
            rules, submission.source, submission.bench.bundle.staff_files
        )

    def record(
        self, checks: Sequence[Check], reference: LoadedSubmission, *, hidden: bool
    ) -> Iterator[KeyEntry]:
        for check in checks:
            name = _rule_for(check).name
            outcome = _judge(check, reference)
            if outcome.word == "passed":
                yield KeyEntry(Test(name, name, check.id, hidden=hidden, rule=True))
            elif hidden:  # Until then, a hidden test may yet run the code that meets it.
                raise reference_fails(check, "this rule", outcome)

    def run(
        self, entries: Sequence[KeyEntry], submission: LoadedSubmission
    ) -> Iterator[tuple[KeyEntry, Outcome]]:
        for entry in entries:
            yield entry, _judge(submission.bench.checks[entry.test.check], submission)


KIND = Rules()
_rule_for = cache(Rule)


def _scope(check: Check) -> tuple[str, tuple[str, ...]]:
    return check.subject, check.allowed


def _judge(check: Check, submission: LoadedSubmission) -> Outcome:
    inspection: Inspection = submission.inspections["rules"]
    return inspection.judge(_rule_for(check), submission.evidence.probes_reached)


def _evidence(rule: Rule, reach: Reach, found: list[list[Step]]) -> list[Step]:
    steps, *earlier = found
    if rule.check.text == "recursion":
        uses = [use for use in reach.uses if any(use.step is step for step in steps)]
        return [use.step for use in on_cycles(uses)]
    if earlier:
        first = min((step.position for step in earlier[0]), default=sys.maxsize)
        return [step for step in steps if (step.loops or [step])[0].position > first]
    return steps


def _opening(method: Method) -> ast.AST:
    """Where a probe can show that the method was entered, without displacing its docstring."""
    is_documented = ast.get_docstring(method) is not None
    return method.body[1] if is_documented and len(method.body) > 1 else method.body[0]


def _witness(step: Step) -> ast.AST | None:
    """The node whose running shows that this one did its work: for a loop, its body.

    None where no probe can stand.
    """
    node = step.node
    if isinstance(node, ast.For | ast.AsyncFor | ast.While):
        return node.body[0]
    if isinstance(node, ast.DictComp):
        return node.value
    if isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
        return node.elt
    if isinstance(node, ast.Global) or getattr(node, "module", "") == "__future__":
        return None
    parents = step.source_file.names.parent
    holder = parents.get(node, node)
    if isinstance(holder, ast.pattern) or isinstance(parents.get(holder), ast.pattern):
        return None
    return node


def _at(step: Step, cause: str) -> Outcome:
    line = getattr(step.node, "lineno", 0)
    return failed(
        "rule",
        Failure(
            cause,
            file=step.source_file.file if line else "",
            line=line,
            source=step.source_file.line(line),
        ),
        sameness=cause,
    )
