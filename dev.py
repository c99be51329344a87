"""Sets up .venv from the lock file, then runs one task in it. Needs only Python.

python dev.py demo | test [PYTEST ARGUMENTS] | lint
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("GRADER_VENV", ".venv")
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
TASKS = {
    "demo": [["grader", "demo"]],
    "test": [["pytest", "-q", "-n", "auto", "--dist", "loadscope"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
}


def run(program, *arguments):
    if code := subprocess.call([str(BIN / program), *arguments], cwd=ROOT):
        sys.exit(code)


def set_up():
    inputs = [(ROOT / name).read_bytes() for name in ("requirements-dev.txt", "pyproject.toml")]
    state, stamp = hashlib.sha256(b"".join([*inputs, bytes(ROOT)])).hexdigest(), VENV / "installed"
    if stamp.exists() and stamp.read_text() == state:
        return
    print(f"Setting up {VENV} ...", file=sys.stderr)
    if not BIN.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "-q", "-r", "requirements-dev.txt", "-e", ".")
    stamp.write_text(state)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    set_up()
    for command in TASKS[sys.argv[1]]:
        run(*command, *sys.argv[2:])
