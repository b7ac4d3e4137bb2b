"""Scores and their significance. Imports no torch."""
