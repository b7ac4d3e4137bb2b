"""Shortens the time that each of fairseq's commands takes to build its configuration."""

import copy
from types import SimpleNamespace
from typing import Any

from omegaconf import basecontainer


def copy_settings_without_their_parents() -> None:
    """To assign a setting, omegaconf 2.0 copies it with the whole tree that it hangs in.

    It then gives the copy another parent, so the old one can be left alone.
    """

    def deepcopy(node: Any) -> Any:
        parent = getattr(node, "__dict__", {}).get("_parent")
        return copy.deepcopy(node, {id(parent): parent})

    basecontainer.copy = SimpleNamespace(copy=copy.copy, deepcopy=deepcopy)
