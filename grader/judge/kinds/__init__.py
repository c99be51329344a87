"""The kinds of check. `interface.py` says what each provides, and has the table of them."""
