"""The records that pass between stages."""

from .codec import digest, from_json, to_json
from .lab import Check, LabBundle, Lateness, LateStep, Limits, Part
from .results import ENGINE_REVISION, Failure, Mistake, Outcome, Plan, Run, Test, storable
from .scorecard import Adjustment, PartResult, Report, Scorecard, SlipDays, Status, TestResult
from .submission import Student, Submission

__all__ = [
    "ENGINE_REVISION",
    "Adjustment",
    "Check",
    "Failure",
    "LabBundle",
    "LateStep",
    "Lateness",
    "Limits",
    "Mistake",
    "Outcome",
    "Part",
    "PartResult",
    "Plan",
    "Report",
    "Run",
    "Scorecard",
    "SlipDays",
    "Status",
    "Student",
    "Submission",
    "Test",
    "TestResult",
    "digest",
    "from_json",
    "storable",
    "to_json",
]
