"""Repairs that fairseq needs before it reads `--user-dir`.

This file is installed on its own as `_fairseq_ext_startup`, which a `.pth` file imports
into every Python process. So it imports nothing that isn't loaded already, and acts only
while one of the modules in `_REPAIRS` is being imported.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    Execute = Callable[[ModuleType], None]


def _allow_dataclass_defaults(module: ModuleType, execute: Execute) -> None:
    """Python 3.11 refuses an unhashable default, and these dataclasses are each other's."""
    import dataclasses

    original = dataclasses.dataclass

    def hashable(cls: Any = None, /, **options: Any) -> Any:
        if cls is None:
            return lambda cls: hashable(cls, **options)
        cls = original(cls, **options)
        if cls.__module__ == module.__name__ and cls.__hash__ is None:
            cls.__hash__ = object.__hash__
        return cls

    dataclasses.dataclass = hashable
    try:
        execute(module)
    finally:
        dataclasses.dataclass = original


def _restore_typing_io(module: ModuleType, execute: Execute) -> None:
    """antlr4 4.8 and hydra's grammar take `TextIO` from `typing.io`, which Python 3.13 removed."""
    import typing

    sys.modules.setdefault("typing.io", typing)
    execute(module)


def _skip_torchscript(module: ModuleType, execute: Execute) -> None:
    """fairseq decorates a few functions with `torch.jit.script`, which torch no longer has."""
    import torch

    vars(torch.jit)["script"] = lambda function: function
    try:
        execute(module)
    finally:
        del vars(torch.jit)["script"]


def _read_optional_types(module: ModuleType, execute: Execute) -> None:
    """fairseq recognises `Optional[int]` by how it prints, which is now `int | None`."""
    from types import NoneType
    from typing import get_args

    execute(module)
    original = module.interpret_dc_type
    vars(module)["interpret_dc_type"] = lambda kind: (
        get_args(kind)[0] if NoneType in get_args(kind) else original(kind)
    )


def _scan_plugins_with_importlib(module: ModuleType, execute: Execute) -> None:
    """hydra 1.0 loads its plugins with `find_module`, which Python 3.12 removed."""
    import importlib
    import pkgutil
    from types import SimpleNamespace

    execute(module)
    if not sys.modules["hydra"].__version__.startswith("1.0."):
        return
    loader = SimpleNamespace(load_module=importlib.import_module)
    finder = SimpleNamespace(find_module=lambda name: loader)

    def walk_packages(**options: Any) -> Iterator[tuple[Any, str, bool]]:
        return ((finder, found.name, found.ispkg) for found in pkgutil.walk_packages(**options))

    vars(module)["pkgutil"] = SimpleNamespace(walk_packages=walk_packages)


def _find_plugin_by_name(module: ModuleType, execute: Execute) -> None:
    """Let `--user-dir fairseq_ext` mean the installed package, from any folder.

    fairseq looks only in the current folder and beside itself, so it misses an editable
    install.
    """
    from importlib.util import find_spec
    from types import SimpleNamespace

    execute(module)
    original = module.import_user_module

    def import_user_module(args: Any) -> None:
        if getattr(args, "user_dir", None) == "fairseq_ext":
            spec = find_spec("fairseq_ext")
            if spec and spec.submodule_search_locations:
                args = SimpleNamespace(user_dir=spec.submodule_search_locations[0])
        original(args)

    vars(module)["import_user_module"] = import_user_module


_REPAIRS = {
    "antlr4": _restore_typing_io,
    "hydra.grammar.gen": _restore_typing_io,
    "hydra.conf": _allow_dataclass_defaults,
    "hydra.core.plugins": _scan_plugins_with_importlib,
    "fairseq": _skip_torchscript,
    "fairseq.dataclass.utils": _read_optional_types,
    "fairseq.dataclass.configs": _allow_dataclass_defaults,
    "fairseq.models.transformer.transformer_config": _allow_dataclass_defaults,
    "fairseq.utils": _find_plugin_by_name,
}


class _RepairingFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "omegaconf":
            # hydra imports this first. Get back in front of any later hook, such as pytest's,
            # which would load hydra as one of its plugins.
            sys.meta_path.remove(_RepairingFinder)
            sys.meta_path.insert(0, _RepairingFinder)
        if name not in _REPAIRS:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.loader:
            execute = spec.loader.exec_module
            vars(spec.loader)["exec_module"] = lambda module: _REPAIRS[name](module, execute)
        return spec


if __name__ == "_fairseq_ext_startup":
    sys.meta_path.insert(0, _RepairingFinder)
