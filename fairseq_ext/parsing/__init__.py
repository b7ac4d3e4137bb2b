"""Dependency parsing, for languages with or without a treebank."""
