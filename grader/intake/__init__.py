"""A download or folder to Submissions, and a class list to a Roster. Runs no code."""

from .download import open_download
from .locate import find_files
from .own_work import read_own_work, settled_work
from .picking import ExpectedFiles, Undecided

__all__ = [
    "ExpectedFiles",
    "Undecided",
    "find_files",
    "open_download",
    "read_own_work",
    "settled_work",
]
