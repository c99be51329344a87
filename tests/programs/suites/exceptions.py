# file: test_lab.py
import logging, unittest, warnings
import pytest
import lab

def test_the_cause():
    with pytest.raises(lab.BadAge, match="not a number") as caught:
        lab.parse("x")
    assert isinstance(caught.value.__cause__, ValueError) and caught.value.text == "x"

def test_the_family():
    assert issubclass(lab.BadAge, ValueError)

def test_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert lab.parse("3") == 3

@pytest.mark.filterwarnings("error")
def test_a_mark_that_filters():
    assert lab.parse("4") == 4

def test_recwarn(recwarn):
    lab.parse("200")
    assert [warning.category for warning in recwarn] == [RuntimeWarning]

class Logs(unittest.TestCase):
    def test_logs(self):
        with self.assertLogs("lab", logging.INFO) as logs:
            lab.parse("5")
        self.assertEqual(logs.output, ["INFO:lab:5"])

# reference
import logging, warnings
class BadAge(ValueError):
    def __init__(self, text):
        super().__init__(f"{text} is not a number")
        self.text = text
def parse(text):
    try:
        age = int(text)
    except ValueError as error:
        raise BadAge(text) from error
    if age > 150:
        warnings.warn("old", RuntimeWarning)
    logging.getLogger(__name__).info(text)
    return age

# changed: noisy
def parse(text):
    warnings.warn("parsing")
    if not text.isdigit():
        raise BadAge(text)
    return int(text)
