"""The `fairseq-ext` command: arguments and printing only.

Commands import what they need when they run, so that those without a model start quickly.
"""
