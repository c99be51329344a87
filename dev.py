"""Sets up .venv from the lock file, then runs one task in it. Needs only Python.

python dev.py demo | test [PYTEST ARGUMENTS] | lint
"""

import hashlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("GRADER_VENV", ".venv")
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
LOCK = "requirements-dev.txt"
TASKS = {
    "demo": [["grader", "demo"]],
    "test": [["pytest", "-q", "-n", "auto", "--dist", "loadscope", "-m", "not slow"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
}


def run(program, *arguments):
    if code := subprocess.call([str(BIN / program), *arguments], cwd=ROOT):
        sys.exit(code)


def oldest_pytest():
    """The lower bound in pyproject.toml, as a pin. Python 3.10 has no reader for TOML."""
    (bound,) = re.findall(r'"pytest>=([\d.]+)', (ROOT / "pyproject.toml").read_text("utf-8"))
    return f"pytest=={bound}"


def set_up(task):
    overrides = [oldest_pytest()] if os.environ.get("GRADER_OLDEST_PYTEST") else []
    inputs = [(ROOT / name).read_bytes() for name in (LOCK, "pyproject.toml")]
    inputs += [pin.encode() for pin in overrides]
    state = hashlib.sha256(b"".join([*inputs, bytes(ROOT)])).hexdigest()
    stamp = VENV / "installed"
    if task == "demo":
        # As constraints, the lock pins the grader's own dependencies and adds no tools.
        lock_option = "--constraint"
        wanted = f"{state} demo"
    else:
        lock_option = "--requirement"
        wanted = state
    if stamp.exists() and stamp.read_text() in (wanted, state):  # A full set-up serves all.
        return
    print(f"Setting up {VENV} ...", file=sys.stderr)
    if not BIN.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "-q", lock_option, LOCK, "-e", ".")
    if overrides:  # Afterwards, since pip would refuse two pins of one package.
        run("python", "-m", "pip", "install", "-q", *overrides)
    stamp.write_text(wanted)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    set_up(sys.argv[1])
    for command in TASKS[sys.argv[1]]:
        run(*command, *sys.argv[2:])
