"""A download or folder to Submissions, and a class list to a Roster. Runs no code."""

from .download import Download, open_download, read_own_work
from .finding import Sought, Undecided, find_files
from .roster import Roster, read_roster

__all__ = ["Download", "Roster", "Sought", "Undecided", "find_files", "open_download", "read_own_work", "read_roster"]
