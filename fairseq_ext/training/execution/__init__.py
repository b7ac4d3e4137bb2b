"""Runs a recipe's commands in its folder, and remembers which of them are done."""
