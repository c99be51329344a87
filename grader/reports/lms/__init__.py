"""Fills scores into the instructor's own gradebook export from a platform."""
