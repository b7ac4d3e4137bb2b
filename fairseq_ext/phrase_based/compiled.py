"""Decorators that compile the inner loops with numba, free of the interpreter's lock."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_ext.compat.numba import compiler

Array = NDArray[Any]
#: numba compiles a function again for each width of integer, and for each literal, passed to it.
widen: Any = np.int64

compiled = compiler(nogil=True, error_model="numpy")
#: For functions that allocate nothing. Counting references to their arrays, at every call, would
#: take longer than their work.
inner = compiler(nogil=True, error_model="numpy", allocates=False, forceinline=True)
#: The same, free to add numbers in any order, so that sums use vector instructions.
vectorized = compiler(nogil=True, error_model="numpy", allocates=False, fastmath=True)


@vectorized
def dot(first: Array, second: Array) -> float:
    """Compute a dot product of vectors so short that calling BLAS would cost more."""
    total = first.dtype.type(0)
    for k in range(len(first)):
        total += first[k] * second[k]
    return total
