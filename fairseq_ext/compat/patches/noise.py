"""Silences the logging and warnings that fairseq turns on by itself."""

import logging
import warnings
from importlib import import_module


def import_fairseq_quietly() -> None:
    """Import fairseq without letting it set the whole program's logging to INFO."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            import_module("fairseq")
    finally:
        logging.root.removeHandler(placeholder)


def ignore_pinned_memory_warning() -> None:
    """Hide torch's warning that fairseq asks for pinned memory without a GPU."""
    warnings.filterwarnings("ignore", "'pin_memory' argument is set as true")
