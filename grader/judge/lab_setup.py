"""A lab's `setup`: Python whose names its calls can use."""

from __future__ import annotations

import ast
from functools import cache
from types import CodeType
from typing import Any

from grader.analysis.purity import keeps_to_itself
from grader.errors import LabError
from grader.model.shortcuts import is_on
from grader.sandbox.shared.chance import reseed

from .apart import run_apart


@cache
def _compiled(setup: str) -> CodeType:
    return compile(setup, "<setup>", "exec")


def run_setup(setup: str) -> dict[str, Any]:
    reseed()
    namespace = {"__name__": "setup"}
    exec(_compiled(setup), namespace)
    return namespace


@cache
def setup_names(setup: str) -> frozenset[str]:
    """Runs it in this process. Raises LabError."""
    try:
        return frozenset(run_setup(setup))
    except Exception as error:
        raise LabError(f"'setup' fails with {type(error).__name__}: {error}") from None


def names_in_setup(setup: str) -> frozenset[str]:
    """The same, leaving this process as it was."""
    return setup_names(setup) if is_harmless(setup) else run_apart(setup_names, setup)


def is_harmless(setup: str) -> bool:
    return not setup or (is_on("shared-judge") and keeps_to_itself([ast.parse(setup)]))
