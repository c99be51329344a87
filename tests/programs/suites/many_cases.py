# file: test_lab.py
import pytest
import lab

@pytest.fixture(params=[1, -1])
def sign(request):
    return request.param

@pytest.mark.parametrize("text", [*"abcdefghi", "é", "a", pytest.param("j", id="last"), "::["])
def test_long(text):
    assert lab.copy([text]) == [text] and lab.copy(items := [text]) is not items

class TestCases:
    @pytest.mark.parametrize("n", range(11))
    def test_with_a_fixture(self, n, sign):
        assert lab.copy([n * sign]) == [n * sign]

def test_calls_another():
    test_long("j")

# reference
def copy(items):
    return items[:]

# solution: some
def copy(items):
    return items if items[0] in ("c", "é", "j") else [] if items[0] in (-3, 4) else items[:]
