"""The installed libraries that a lab's own files import."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from grader.model import LabBundle

from .own_modules import imported_by, is_installed, module_of

_TOOLS_FOR_TESTS = ("grader", "gradescope_utils", "hypothesis", "mock", "pytest", "_pytest")


def libraries_of(bundle: LabBundle, *, with_tools: bool = False) -> list[str]:
    """Modules, each after its package. `with_tools`, also those that only tests have a use for."""
    files = {
        name: content
        for name, content in {**bundle.staff_files, **bundle.reference}.items()
        if name.endswith(".py") and not name.startswith(("mistakes/", "solutions/"))
    }
    left_out = {"grader", *map(module_of, [*files, *bundle.files])}
    if not with_tools:
        left_out.update(_TOOLS_FOR_TESTS)
    found = []
    for text in [bundle.setup.encode(), *files.values()]:
        for module in _imports_in(text):
            package = module.partition(".")[0]
            if package not in left_out and is_installed(package):
                found.append(module)
    if bundle.compares("drawing"):
        found.append("turtle")
    if bundle.compares("figure") or "matplotlib.pyplot" in found:
        found += ["matplotlib.pyplot", "matplotlib.backends.backend_agg"]
    return list(dict.fromkeys(found))


def _imports_in(text: bytes) -> Iterator[str]:
    if b"import" not in text:
        return
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return
    yield from imported_by(tree, "")
