# file: test_lab.py
import os, sqlite3, tempfile
from pathlib import Path
from unittest import mock
import lab

def test_tmp_path(tmp_path):
    lab.save(tmp_path / "out.txt", ["a"])
    assert (tmp_path / "out.txt").read_text() == "a\n"

def test_the_current_folder(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("here"))
    lab.save("out.txt", ["b"])
    assert os.listdir() == ["out.txt"]

def test_tempfile():
    with tempfile.TemporaryDirectory() as folder:
        lab.save(os.path.join(folder, "x"), [])
        assert os.path.getsize(os.path.join(folder, "x")) == 0

def test_data_beside_the_test():
    assert lab.load(Path(__file__).parent / "words.txt") == ["one", "two"]

def test_it_closes_the_file():
    with mock.patch("builtins.open", mock.mock_open(read_data="a\n")) as opened:
        lab.load("anything")
    assert opened().__exit__.called or opened().close.called

def test_a_database():
    db = sqlite3.connect(":memory:")
    lab.create(db)
    assert db.execute("select count(*) from words").fetchone() == (0,)

# provided: words.txt
one
two

# reference
def save(path, lines):
    with open(path, "w") as file:
        file.writelines(f"{line}\n" for line in lines)
def load(path):
    with open(path) as file:
        return file.read().split()
def create(db):
    db.execute("create table words (word)")

# changed: sloppy
def save(path, lines):
    with open(path, "w") as file:
        file.write("\n".join(lines))
def load(path):
    return open(path).read().split()
def create(db):
    db.execute("create table word (word)")
