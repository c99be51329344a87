"""Draws calls from a `generate` line, whose arguments are Hypothesis strategies."""

from __future__ import annotations

import ast
import builtins
import tempfile
import warnings
from typing import Any

from grader.judge.apart import run_apart
from grader.judge.feedback.display import show
from grader.judge.lab_setup import is_harmless, run_setup

_MAX_CALL = 20_000


def draw_calls(text: str, setup: str, count: int) -> list[str]:
    """Up to `count` different calls, shortest first. Raises ValueError, with what is wrong with the line."""
    if is_harmless(f"{setup}\n{text}"):
        drawn = _draw_or_explain(text, setup, count)
    else:
        drawn = run_apart(_draw_or_explain, text, setup, count)
    if isinstance(drawn, str):
        raise ValueError(drawn)
    return drawn


def _draw_or_explain(text: str, setup: str, count: int) -> list[str] | str:
    try:
        return _draw(text, setup, count)
    except ValueError as error:
        return str(error)


def _draw(text: str, setup: str, count: int) -> list[str]:
    import hypothesis
    from hypothesis import strategies
    from hypothesis.configuration import set_hypothesis_home_dir

    drawn: set[str] = set()
    with tempfile.TemporaryDirectory() as home, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        set_hypothesis_home_dir(home)
        try:
            namespace = run_setup(setup)
            for name in strategies.__all__:
                namespace.setdefault(name, getattr(strategies, name))
            namespace.setdefault("st", strategies)
            template = _Template(text, namespace, strategies.SearchStrategy)
            if not template.slots:
                raise ValueError(
                    "no argument is a strategy, such as integers(0, 9). Add one, or use 'calls'"
                )

            @hypothesis.seed(0)
            @hypothesis.settings(
                max_examples=2 * count,  # Mapped strategies repeat themselves.
                database=None,
                deadline=None,
                phases=[hypothesis.Phase.generate],
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            @hypothesis.given(strategies.tuples(*template.slots))
            def gather(values: tuple[Any, ...]) -> None:
                if len(drawn) < count and len(call := template.fill(values)) < _MAX_CALL:
                    drawn.add(call)

            gather()
        except Exception as error:
            raise ValueError(str(error).partition("\n")[0] or type(error).__name__) from None
        finally:
            set_hypothesis_home_dir(None)
    if not drawn:
        raise ValueError(
            f"every input is longer than {_MAX_CALL:,} characters. Ask for smaller ones"
        )
    return sorted(drawn, key=lambda call: (len(call), call))


class _Template:
    """The line with a numbered hole for each strategy in it."""

    def __init__(self, text: str, namespace: dict[str, Any], strategy_type: type) -> None:
        self.slots: list[Any] = []
        self._namespace, self._strategy_type = namespace, strategy_type
        tree = ast.parse(text)
        for statement in tree.body:
            for child in ast.iter_child_nodes(statement):
                self._punch(
                    child
                )  # The outermost call is never a strategy, even if it is named like one.
        self._text = "; ".join(map(ast.unparse, tree.body))

    def _punch(self, node: ast.AST) -> None:
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                value[:] = map(self._hole_for, value)
            elif isinstance(value, ast.AST):
                setattr(node, field, self._hole_for(value))

    def _hole_for(self, node: Any) -> Any:
        if isinstance(node, ast.Call | ast.BinOp | ast.Name) and self._is_ours(node):
            try:
                value = eval(compile(ast.Expression(node), "<generate>", "eval"), self._namespace)
            except (TypeError, AttributeError):
                value = None  # A helper of the setup's, applied to a strategy further in.
            if isinstance(value, self._strategy_type):
                self.slots.append(value)
                return ast.Name(f"__hole{len(self.slots) - 1}__")
        if isinstance(node, ast.AST):
            self._punch(node)
        return node

    def _is_ours(self, node: ast.AST) -> bool:
        """Whether it can be evaluated without the student's module."""
        bound = {n.arg for n in ast.walk(node) if isinstance(n, ast.arg)}
        names = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
        bound |= {n.id for n in names if isinstance(n.ctx, ast.Store)}
        return all(
            n.id in bound or n.id in self._namespace or hasattr(builtins, n.id) for n in names
        )

    def fill(self, values: tuple[Any, ...]) -> str:
        text = self._text
        for number, value in enumerate(values):
            shown = show(value, _MAX_CALL)
            if type(value) is tuple and value:
                text = text.replace(f"*__hole{number}__", shown[1:-1].removesuffix(","))
            text = text.replace(f"__hole{number}__", shown)
        ast.parse(text)
        return text
