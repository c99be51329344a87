"""The fast paths, and the switch that turns them off. None of them may change an outcome."""

from __future__ import annotations

import os
from functools import cache
from typing import Literal, get_args

from grader.errors import UserError, suggestion

Shortcut = Literal[
    "reused-process",
    "shared-judge",
    "direct-calls",
    "recorded-reference",
    "short-trials",
    "stored-results",
    "preloaded-libraries",
    "single-run",
]
SWITCH = "GRADER_NO_SHORTCUTS"


def is_on(shortcut: Shortcut) -> bool:
    """Raises UserError if the switch names something else, so that a typo turns nothing on."""
    turned_off = _turned_off(os.environ.get(SWITCH, ""))
    return shortcut not in turned_off and "all" not in turned_off


@cache
def _turned_off(setting: str) -> list[str]:
    turned_off = setting.replace(",", " ").split()
    choices = ("all", *get_args(Shortcut))
    for name in turned_off:
        if name not in choices:
            raise UserError(
                f"{SWITCH} names '{name}', which is no shortcut. {suggestion(name, choices)}"
            )
    return turned_off
