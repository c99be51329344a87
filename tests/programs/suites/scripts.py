# file: test_lab.py
import importlib, runpy, sys
from unittest.mock import patch

def test_by_import(capsys):
    with patch("builtins.input", return_value="3"):
        import lab
    assert capsys.readouterr().out == "9\n"

def test_by_reload(capsys):
    with patch("builtins.input", side_effect=["1", "4"]):
        importlib.reload(importlib.import_module("lab"))
    assert capsys.readouterr().out.split() == ["1", "16"]

def test_by_path(capsys):
    with patch("builtins.input", return_value="2"):
        variables = runpy.run_path("lab.py", run_name="__main__")
    assert (capsys.readouterr().out, variables["side"]) == ("4\n", 2)

def test_by_module(capsys):
    with patch("builtins.input", return_value="5"):
        runpy.run_module("lab", run_name="__main__")
    assert capsys.readouterr().out == "25\n"

def test_by_exec(capsys):
    with open("lab.py") as file:
        exec(file.read(), {"input": lambda prompt="": "6"})
    assert capsys.readouterr().out == "36\n"

# reference
side = int(input("side? "))
print(side * side)

# solution: doubles
side = int(input("side? "))
print(side + side)

# solution: misspells
side = int(input("side? "))
print(sied * side)
