"""Output that nobody asked for."""

import logging
import warnings
from importlib import import_module


def import_fairseq_quietly() -> None:
    """Importing fairseq sets the whole program's logging to INFO, unless it is set up already."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        import_module("fairseq")
    finally:
        logging.root.removeHandler(placeholder)


def ignore_pinned_memory_warning() -> None:
    """fairseq asks for pinned memory with or without a GPU, and torch warns each time."""
    warnings.filterwarnings("ignore", "'pin_memory' argument is set as true")
