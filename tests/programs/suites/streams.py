# file: test_lab.py
import contextlib, io, sys
from unittest.mock import patch
import pytest
import lab

def test_capsys(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("4\n"))
    lab.main()
    assert capsys.readouterr() == ("n? 8\n", "")

def test_capfd(capfd):
    lab.complain()
    assert capfd.readouterr().err == "oops\n"

def test_redirect():
    with patch("builtins.input", side_effect=["x", "1"]) as asked:
        with contextlib.redirect_stdout(io.StringIO()) as out:
            lab.main()
    assert (out.getvalue(), asked.call_count) == ("again\n2\n", 2)

def test_print_calls():
    with patch("builtins.input", return_value="2"), patch("builtins.print") as printed:
        lab.main()
    printed.assert_called_once_with(4)

def test_arguments_and_exit(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["lab.py"])
    with pytest.raises(SystemExit) as stop:
        lab.command()
    assert stop.value.code == 2

def test_a_stream_that_is_never_put_back():
    sys.stdout = io.StringIO()
    sys.stdin = io.StringIO("1\n")
    lab.main()
    assert sys.stdout.getvalue().endswith("2\n")

# reference
import argparse, sys
def main():
    while not (text := input("n? ")).isdigit():
        print("again")
    print(2 * int(text))
def complain():
    print("oops", file=sys.stderr)
def command():
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.parse_args()

# changed: careless
def main():
    print(str(2 * int(input("n?"))))
def complain():
    print("oops")
def command():
    sys.exit("usage")
