import compileall
import re
import sys

import pytest
from helpers import ROOT, Course, run
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150
)
settings.load_profile("seeded")


def pytest_sessionstart():
    """Where Python is told to keep no bytecode, each command would compile the package anew."""
    compileall.compile_dir(ROOT / "grader", quiet=2, rx=re.compile("samples"))


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


@pytest.fixture(scope="module", params=["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def either_way(request):
    """The environment for each way of starting a sandbox."""
    return {"GRADER_SANDBOX": request.param}


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    root = tmp_path_factory.mktemp("bundled") / "course"
    assert run("init", root).returncode == 0
    return root
