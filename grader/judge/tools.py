"""What must be installed for a lab to run, and what to say where it isn't."""

from __future__ import annotations

import sys
from importlib.util import find_spec

from grader.errors import MissingLibrary
from grader.languages import language_of
from grader.model import LabBundle

from .answer_key import AnswerKey
from .libraries import require_libraries


def require_tools(bundle: LabBundle, key: AnswerKey) -> None:
    require_libraries(key.libraries, bundle.lab)
    language = language_of(bundle.files, bundle.building.commands)
    opening = f"{bundle.lab} is in {language.name}, and needs"
    if language.is_compiled and sys.platform != "linux":
        raise MissingLibrary(f"{opening} Linux. On Windows, WSL 2 will do.")
    if lacking := language.lacking():
        raise MissingLibrary(f"{opening} {lacking}")
    if not all(map(find_spec, extra_modules(bundle))):
        raise MissingLibrary(
            f'{opening} an extra. In the grader\'s clone, run: pip install ".[languages]"\n'
            f"Or, wherever it came from: pip install {' '.join(EXTRA)}"
        )


EXTRA = ("pyelftools", "tree-sitter", "tree-sitter-c", "tree-sitter-java")


def extra_modules(bundle: LabBundle) -> list[str]:
    language, kinds = language_of(bundle.files), {check.kind for check in bundle.checks}
    modules = list(language.libraries) if kinds & {"call", "generate"} else []
    if language.is_compiled and "rule" in kinds:
        modules += ["tree_sitter", language.grammar().module]
    return modules
