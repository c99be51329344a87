"""A student's check of their own work: the public tests, with nothing stored."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from grader.course import Course, Lab
from grader.errors import UserError, suggestion
from grader.gradebook.scoring import Scorer, total_up
from grader.judge.answer_key import AnswerKey
from grader.judge.judge import Judge
from grader.model import Mistake, Plan, Run, Scorecard, from_json

from .prepare import expected_files, read_bundle, record_key, secrets_of
from .variants import Example, examples


@dataclass(frozen=True)
class Checked:
    scorecard: Scorecard
    needs_fixing: bool
    hidden_tests: int


class Checker:
    def __init__(self, lab: Lab, judge: Judge) -> None:
        self._lab, self._judge = lab, judge
        self._public = {test.id for test in judge.key.tests if not test.hidden}
        self._mistakes: dict[str, Mistake] = {}

    def run(self, files: Mapping[str, bytes]) -> Run:
        return self._judge.grade(files, self._public)

    def check(self, path: Path, part: str | None = None) -> Checked:
        from grader.intake import read_own_work  # Not before the sandbox is on its way up.

        lab, tests = self._lab, tuple(self._judge.key.tests)
        submission = read_own_work(path, expected_files(self._judge.bundle, self._judge.key))
        wanted = self._public
        if part is not None:
            if part not in (by_part := Scorer(lab, Plan(lab.parts, tests)).tests):
                raise UserError(
                    f"{lab.name} has no part named '{part}'. {suggestion(part, by_part)}"
                )
            if not any(
                test.rule for test in by_part[part]
            ):  # A rule counts the code that any test runs.
                wanted = wanted & {test.id for test in by_part[part]}
        run = self._judge.grade(submission.files, wanted, at_home=True)
        if run.error:
            raise UserError(f"{run.error} Show this to your instructor.")
        card = Scorecard(
            submission.student, "graded", lab.max_score, notes=[*submission.notes, *run.notes]
        )
        card.protections = run.protections
        card.parts = Scorer(lab, Plan(lab.parts, tests, self._mistakes_like(run))).parts(
            run.outcomes
        )
        if part is None:
            total_up(card, lab, at_home=True)
        else:
            card.parts = [result for result in card.parts if result.name == part]
            card.score, card.max_score = card.parts[0].score, card.parts[0].max_score
        failing = any(
            p.tests and not p.passed and (not p.bonus or p.name == part) for p in card.parts
        )
        hidden = lab.kit.hidden_tests if lab.kit else len(tests) - len(self._public)
        return Checked(card, failing or not run.compiles, hidden)

    def _mistakes_like(self, run: Run) -> tuple[Mistake, ...]:
        """The known mistakes that this run might match. Outside a kit, each has to be run first."""
        if self._lab.kit:
            return self._lab.kit.mistakes
        if not any(outcome.signature for outcome in run.outcomes.values()):
            return ()
        known = [example for example in examples(self._judge.bundle, "mistakes") if example.hint]
        for example in known:
            if example.name not in self._mistakes and self._might_match(example, run):
                self._mistakes[example.name] = example.as_mistake(self.run(example.files))
        return tuple(
            self._mistakes[example.name] for example in known if example.name in self._mistakes
        )

    def _might_match(self, example: Example, run: Run) -> bool:
        """A mistake matches nowhere unless it does in the first part that it fails."""
        lab = self._lab
        for tests in Scorer(lab, Plan(lab.parts, tuple(self._judge.key.tests))).tests.values():
            ids = {test.id for test in tests if test.id in run.outcomes}
            if any(test.rule for test in tests):  # A rule counts the code that any test runs.
                return True
            theirs = self._judge.grade(example.files, ids).outcomes if ids else {}
            if any(outcome.signature for outcome in theirs.values()):
                return all(theirs[test].signature == run.outcomes[test].signature for test in ids)
        return False


@contextmanager
def checker(lab: Lab) -> Iterator[Checker]:
    with Judge(
        read_bundle(lab),
        from_json(bytes(lab.kit.key), AnswerKey) if lab.kit else AnswerKey(),
        secrets_of(lab),
    ) as judge:
        if not lab.kit:
            judge.key = record_key(judge.bench, lab)
        yield Checker(lab, judge)


def find_work(course: Course, lab_name: str | None, path: Path | None) -> tuple[Lab, Path]:
    """Fill in what the student left out: the lab from their file's name, and the file from where they are."""
    names = course.lab_names()
    if lab_name and path is None and (given := Path(lab_name)).name not in names and given.exists():
        lab_name, path = None, given
    labs = [course.lab(name) for name in ([lab_name] if lab_name else names)]
    folders = (
        [path] if path else [Path.cwd(), *([course.root] if any(lab.kit for lab in labs) else [])]
    )
    if len(labs) > 1:
        labs = [lab for lab in labs if lab.name == Path.cwd().name] or labs
    for folder in folders:
        found = [(lab, folder / lab.files[0]) for lab in labs if (folder / lab.files[0]).is_file()]
        found += [
            (lab, folder)
            for lab in labs
            if folder.is_file() and folder.name.lower() == lab.files[0].lower()
        ]
        if found:  # Of several, the one being worked on.
            return max(found, key=lambda pair: pair[1].stat().st_mtime)[0], folder
    if len(labs) != 1:
        raise UserError(f"Say which lab to check: grader check LAB. {suggestion('', names)}")
    return labs[0], folders[0]
