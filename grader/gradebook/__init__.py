"""Stores facts, and derives scores from them. Runs no code."""
