"""How many cores the aligner and the decoder take. Their results don't depend on it."""

import os

from fairseq_ext.hardware import usable_cores


def default_cores() -> int:
    """`OMP_NUM_THREADS`, as for torch, or else all."""
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    return (chosen.isdecimal() and int(chosen)) or usable_cores()
