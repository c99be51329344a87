import sys

import pytest
from helpers import Course, run
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150
)
settings.load_profile("seeded")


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
