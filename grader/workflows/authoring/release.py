"""The student kit: what is on an allow-list, with the reference's recorded answers, proved before it is written."""

from __future__ import annotations

import ast
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from msgspec import Raw, to_builtins
from msgspec.structs import replace

from grader.analysis.scopes import Names
from grader.course import Lab, load_course
from grader.course.kit import KIT_FILE, KIT_FORMAT, Kit
from grader.course.lab_files import is_provided, read_tree
from grader.errors import LabError, UserError
from grader.formats.text import decode_text, points
from grader.judge.answer_key import AnswerKey, solution_files
from grader.judge.judge import Judge
from grader.judge.kinds.calls.evaluation import expression
from grader.model import LabBundle, Run, to_json
from grader.sandbox.host.scratch import write_files
from grader.workflows.check import checker
from grader.workflows.prepare import keep_draws, make_key, read_bundle, secrets_of
from grader.workflows.variants import Example, examples, starter


@dataclass(frozen=True)
class Released:
    files: list[str]
    public_tests: int
    hidden_tests: int
    proved_with: int


def release(lab: Lab, out: Path) -> Released:
    if lab.kit:
        raise UserError(
            f"{lab.course.root} is a student kit already. Release from the course that it came from."
        )
    _check_destination(out)
    bundle = read_bundle(lab)
    key, everything = make_key(lab, bundle), dict(read_tree(lab.folder))
    public = [entry for entry in key.entries if not entry.test.hidden]
    blank = starter(bundle.files, everything)
    mistakes = [
        Example(f"mistakes/{e.name}", e.files, e.hint) for e in examples(bundle, "mistakes")
    ]
    provers = [
        Example("the reference", solution_files(bundle)),
        *examples(bundle, "solutions"),
        *mistakes,
    ]
    provers += filter(None, [blank])
    ids = {entry.test.id for entry in public}
    with Judge(bundle, replace(key, tape={}), secrets_of(lab)) as judge:
        judge.grade(provers[0].files, ids)
        tape = dict(judge.key.tape)  # What public tests ask on a right solution, and no more.
        at_grading = {example.name: judge.grade(example.files, ids) for example in provers}
    calls = [answer.call for entry in public for answer in entry.answers]
    used = {name for call in calls for name in expression(call).free}
    used |= {
        name for name in key.imports if any(name in entry.node for entry in public)
    }  # By doctests.
    shown = {entry.test.check for entry in public}
    kit = Kit(
        KIT_FORMAT,
        tuple(
            replace(part, checks=tuple(c for c in part.checks if c.id in shown))
            for part in lab.parts
        ),
        _needed_setup(lab.setup, used),
        len(key.entries) - len(public),
        (),
        Raw(
            to_json(
                AnswerKey(
                    [replace(e, sample="") for e in public],
                    key.names,
                    {n: key.imports[n] for n in used & key.imports.keys()},
                    tape,
                    runs_programs=key.runs_programs,
                    import_seconds=key.import_seconds,
                )
            )
        ),
    )
    allowed = _allow_list(lab, bundle, key, everything)
    files = {f"assignments/{lab.name}/{name}": everything[name] for name in allowed} | _settings(
        lab
    )
    kit_path = f"assignments/{lab.name}/{KIT_FILE}"
    at_home = _prove(lab, files | {kit_path: to_json(kit)}, provers, at_grading, key)
    known = [replace(e.as_mistake(at_home[e.name]), name="") for e in mistakes if e.hint]
    files[kit_path] = to_json(
        replace(kit, mistakes=tuple(mistake for mistake in known if mistake.signatures))
    )
    # The copy to work on. One that is there already may be somebody's work.
    files |= {
        name: content
        for name, content in (blank.files if blank else {}).items()
        if not (out / name).exists()
    }
    keep_draws(lab, bundle)
    shutil.rmtree(out / "assignments" / lab.name, ignore_errors=True)
    out.mkdir(parents=True, exist_ok=True)
    write_files(out, files, as_owner=False)
    return Released(sorted(files), len(public), kit.hidden_tests, len(provers))


def _check_destination(out: Path) -> None:
    labs = [folder for folder in out.glob("assignments/*") if folder.is_dir()]
    is_kit = bool(labs) and all((folder / KIT_FILE).exists() for folder in labs)
    if (
        out.is_file()
        or (out / "reference").exists()
        or ((labs or (out / "config.yaml").exists()) and not is_kit)
    ):
        raise UserError(
            f"{out} holds something other than a kit. Give --out a new folder, or an earlier kit."
        )


def _allow_list(
    lab: Lab, bundle: LabBundle, key: AnswerKey, everything: dict[str, bytes]
) -> list[str]:
    """The handout with the pictures in it, the starter, provided files, and public tests with what they import."""
    by_file: dict[bool, set[str]] = {False: set(), True: set()}
    for entry in key.entries:
        if entry.test.check in {check.id for check in bundle.checks if check.kind == "pytest"}:
            by_file[entry.test.hidden].add(entry.node.partition("::")[0])
    hidden = by_file[True] | {
        c.text.partition("::")[0] for c in bundle.checks if c.kind == "pytest" and c.hidden
    }
    handout = decode_text(everything.get("README.md", b""))
    pending = [
        *by_file[False],
        *lab.kit_files,
        *re.findall(r"!\[[^]]*]\(([^)\s]+\.(?:png|jpe?g|gif|svg))", handout),
    ]
    pending += [
        name
        for name in everything
        if name == "README.md" or name.startswith("starter/") or is_provided(lab, name)
    ]
    folders = {parent for name in by_file[False] for parent in Path(name).parents}
    pending += [
        (folder / name).as_posix() for folder in folders for name in ("conftest.py", "__init__.py")
    ]
    allowed: list[str] = []
    while pending:
        if (name := pending.pop()) in everything and name not in allowed:
            allowed.append(name)
            if name.endswith(".py") and not name.startswith("starter/"):
                pending += [
                    file
                    for file in _imported_files(name, everything[name])
                    if file not in lab.files
                ]
    for name in allowed:
        if name in hidden:
            raise LabError(
                f"{lab.folder / name} has hidden tests, and public ones are in it or import it. Separate them."
            )
        if everything[name].strip() in (
            bundle.reference[file].strip() for file in lab.files if file.endswith(".py")
        ):
            raise LabError(
                f"{lab.folder / name} is a copy of the reference, and would go to students. Empty its bodies."
            )
        if unlisted := [test for test in key.unlisted if test.startswith(f"{name}::")]:
            raise LabError(
                f"{unlisted[0]} is in no part, and would go to students with its file. Add it, or move it."
            )
    return allowed


def _imported_files(name: str, content: bytes) -> list[str]:
    """Every path that one of the file's imports could mean."""
    modules = []
    try:
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                base = getattr(node, "module", None) or ""
                modules += [base, *(f"{base}.{alias.name}".lstrip(".") for alias in node.names)]
    except SyntaxError:
        return []
    paths = [
        folder / module.replace(".", "/")
        for module in filter(None, modules)
        for folder in Path(name).parents
    ]
    return [f"{path.as_posix()}{ending}" for path in paths for ending in (".py", "/__init__.py")]


def _needed_setup(setup: str, used: set[str]) -> str:
    """The setup without what only hidden tests use."""
    names, needed, kept = Names(tree := ast.parse(setup)), set(used), list[ast.stmt]()
    while fresh := [s for s in tree.body if s not in kept and names.bound_by(s) & {*needed, "*"}]:
        kept += fresh
        needed = needed.union(*map(names.globals_read, fresh))
    return "\n".join(ast.unparse(statement) for statement in tree.body if statement in kept)


def _settings(lab: Lab) -> dict[str, bytes]:
    keys = {
        "title": lab.title,
        "files": list(lab.files),
        "provided": list(lab.provided),
        "due": lab.due and f"{lab.due:%Y-%m-%d %H:%M}",
        "strict": lab.strict,
        "cap": lab.cap is not None and points(lab.cap),
        "limits": {name: value for name, value in to_builtins(lab.policy.limits).items() if value},
    }
    documents: dict[str, dict[str, Any]] = {
        "config.yaml": {"course": lab.course.name},
        f"assignments/{lab.name}/assignment.yaml": keys,
    }
    return {
        name: yaml.safe_dump(
            {k: v for k, v in document.items() if v}, sort_keys=False, allow_unicode=True
        ).encode()
        for name, document in documents.items()
    }


def _prove(
    lab: Lab,
    files: dict[str, bytes],
    provers: list[Example],
    at_grading: dict[str, Run],
    key: AnswerKey,
) -> dict[str, Run]:
    """Check each example in the kit alone, and see that it fares as it does at grading."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        with checker(load_course(Path(folder)).lab(lab.name)) as home:
            at_home = {example.name: home.run(example.files) for example in provers}
    for name, run in at_home.items():
        lifted = any(outcome.stood_in for outcome in at_grading[name].outcomes.values())
        for test in key.tests:
            if not (here := run.outcomes.get(test.id)) or not (
                there := at_grading[name].outcomes.get(test.id)
            ):
                continue
            if here.word == "not_checked":
                raise LabError(
                    f"{lab.places[test.check]}: with {name}, {test.id} asks the reference something that depends on the "
                    "student's answer, so it can't be recorded. Ask for all right answers at once, or hide the test."
                )
            if here.credit != there.credit and not (there.stood_in or (test.rule and lifted)):
                raise LabError(
                    f"{lab.places[test.check]}: with {name}, {test.id} is '{here.word}' in the kit and '{there.word}' at "
                    f"grading. {here.failure.cause if here.failure else ''} If it reads a file, list that under 'kit'."
                )
    return at_home
