"""Adds to the wheel what lives outside the package, or must be installed outside it."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_STARTUP = {
    "fairseq_ext/compat/startup.py": "_fairseq_ext_startup.py",
    "fairseq_ext/compat/startup.pth": "_fairseq_ext_startup.pth",
}
_SCRIPTS = {"recipes": "fairseq_ext/recipes", "preprocess": "fairseq_ext/preprocess"}


class ExtraFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install runs the scripts from the checkout.
        if version == "editable":
            build_data["force_include_editable"] = _STARTUP
        else:
            build_data["force_include"] = _STARTUP | _SCRIPTS
