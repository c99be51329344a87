"""The records that pass between stages."""

from .codec import decode, digest, encode
from .lab import Check, Exam, Lateness, Limits, Part
from .results import ENGINE_REVISION, Failure, Mistake, Outcome, Plan, Run, Test, storable
from .scorecard import Adjustment, Decision, PartResult, Report, Scorecard, Status, TestResult
from .submission import Student, Submission

__all__ = [
    "ENGINE_REVISION",
    "Adjustment",
    "Check",
    "Decision",
    "Exam",
    "Failure",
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
    "Status",
    "Student",
    "Submission",
    "Test",
    "TestResult",
    "decode",
    "digest",
    "encode",
    "storable",
]
