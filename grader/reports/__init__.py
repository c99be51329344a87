"""Scorecards to the terminal, pages and files. Computes no score."""
