"""Judges the languages that are built and then run, whichever they are."""
