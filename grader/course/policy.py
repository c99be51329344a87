"""The settings that a course makes for all its labs, and a lab may make for itself."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction

from msgspec.structs import replace

from grader.model import Lateness, Limits

from .yaml_nodes import Keys, Node

POLICY_KEYS = ("limits", "late", "attempt")
ATTEMPT_RULES = ("latest", "first", "best", "latest_on_time")
_LEAST_SIZES = {"memory_mb": 16, "output_kb": 1}
_MOST_SIZE = 65_536
_LEAST_SECONDS = 0.01
_MOST_SECONDS = 3600


@dataclass(frozen=True)
class Policy:
    limits: Limits = field(default_factory=Limits)
    late: Lateness = field(default_factory=Lateness)
    attempt: str = "latest"


def read_policy(keys: Keys, inherited: Policy) -> Policy:
    """Whatever is not named is inherited, down to a single limit."""
    limits = inherited.limits
    if "limits" in keys:
        named = keys["limits"].mapping(Limits.__struct_fields__)
        limits = replace(limits, **{key: _limit(key, node) for key, node in named.items()})
    late = inherited.late
    if "late" in keys:
        named = keys["late"].mapping(Lateness.__struct_fields__)
        late = replace(late, **{key: _late_setting(key, node) for key, node in named.items()})
    attempt = inherited.attempt
    if "attempt" in keys:
        attempt = keys["attempt"].choice(ATTEMPT_RULES)
    return Policy(limits, late, attempt)


def _limit(key: str, node: Node) -> float:
    if key in _LEAST_SIZES:
        return node.whole(_LEAST_SIZES[key], _MOST_SIZE)
    return float(node.number(_LEAST_SECONDS, _MOST_SECONDS))


def _late_setting(key: str, node: Node) -> Fraction | float:
    if key == "percent_per_day":
        return node.number(0, 100, unit="%")
    if key == "max_days":
        return node.whole()
    return float(node.number())
