"""Looks at a class as a whole: what went wrong, for whom, and whose work is alike.

Never changes a grade.
"""
