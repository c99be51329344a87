"""The `grader` command."""

import atexit
import gc
import os
import sys


def main() -> None:
    # A test that loops over a set of strings must do so in one order, on every run and in every worker.
    if sys.flags.hash_randomization and not sys.flags.ignore_environment and sys.executable:
        os.environ["PYTHONHASHSEED"] = "0"
        command = [sys.executable, *sys.orig_argv[1:]]
        if os.name == "posix":
            os.execv(sys.executable, command)
        import signal
        import subprocess

        signal.signal(
            signal.SIGINT, lambda *_: None
        )  # The child gets Ctrl-C too, and deals with it.
        sys.exit(subprocess.call(command))
    # With `python -m`, a student's random.py in the current folder would be imported in place of Python's.
    if sys.path[0] in ("", os.getcwd()) and not os.path.isdir(
        os.path.join(sys.path[0], "grader", "sandbox")
    ):
        del sys.path[0]
    # Most of a short command is imports, which make many objects and no garbage.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from grader.cli import run

    run()


if __name__ == "__main__":
    main()
