"""Memory that torch spends for no gain here."""

import os


def keep_fewer_kernels() -> None:
    """oneDNN and torch each keep the last 1,024 bf16 kernels that were compiled, one for each
    shape of matrix product. That is 400 MB; one update uses about 40."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "192")
