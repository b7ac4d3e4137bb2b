"""Readers of parallel text, one module for each format.

A reader is a function `read(path, request) -> list[Part]`. `formats.parallel` chooses it.
"""
