"""Lets a forked process use torch."""

import os
from functools import partial

import torch


def use_one_thread_after_fork() -> None:
    """Give a forked process one thread. OpenMP would wait for ever for the parent's."""
    os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))
