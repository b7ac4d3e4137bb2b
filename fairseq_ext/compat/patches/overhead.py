"""Cuts the memory that torch spends on caches."""

import os


def keep_fewer_kernels() -> None:
    """Shrink the caches of bf16 kernels, which hold one for each shape of matrix product.

    oneDNN and torch each keep the last 1,024. That is 400 MB, and one update uses about 40 kernels.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "192")
