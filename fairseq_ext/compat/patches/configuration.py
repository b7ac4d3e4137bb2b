"""Shortens the time that each of fairseq's commands takes to build its configuration."""

import copy
from types import SimpleNamespace
from typing import Any

from omegaconf import basecontainer


def copy_settings_without_their_parents() -> None:
    """Stop omegaconf 2.0 from copying the whole tree of settings each time one is assigned.

    It gives the copy another parent anyway, so the old one need not be copied.
    """

    def deepcopy(node: Any) -> Any:
        parent = getattr(node, "__dict__", {}).get("_parent")
        return copy.deepcopy(node, {id(parent): parent})

    basecontainer.copy = SimpleNamespace(copy=copy.copy, deepcopy=deepcopy)
