"""Finds out which of the sandbox's protections hold on this machine."""

from __future__ import annotations

from dataclasses import dataclass

from grader.sandbox.host.selftest import examine


@dataclass(frozen=True)
class Diagnosis:
    summary: str
    """Which Python this is, and which protections are in force."""
    findings: list[tuple[bool, str]]
    """For each thing that student code might try: whether it is stopped, and a sentence."""


def diagnose() -> Diagnosis:
    """Try the sandbox, on files and sockets of its own."""
    summary, findings = examine()
    return Diagnosis(summary, findings)
