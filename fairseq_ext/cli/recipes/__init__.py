"""Runs a recipe's shell script, and does for it everything but put the commands in order."""
