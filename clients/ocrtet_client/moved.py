"""Keep a module importable under the name that it had in an earlier release."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def forward_modules(
    package: str, moved: Mapping[str, str], renamed: Mapping[str, str] | None = None
) -> None:
    """`moved` gives each new parent the names, parted by spaces, that went there from `package`.

    `renamed` gives a module of `package` its whole new name. Submodules follow their parent.
    """
    places = {name: f"{to}.{name}" for to, names in moved.items() for name in names.split()}
    places = {**(renamed or {}), **places}  # the first that fits is taken
    sys.meta_path.insert(0, _Forwarder({f"{package}.{old}": new for old, new in places.items()}))


class _Forwarder:
    def __init__(self, new_names: Mapping[str, str]) -> None:
        self._new_names = new_names

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        for old, new in self._new_names.items():
            if f"{name}.".startswith(f"{old}."):
                loader: Any = self
                return ModuleSpec(name, loader, origin=new + name.removeprefix(old))
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """Both names get the one module, so that its classes and its state exist once."""
        assert module.__spec__ and module.__spec__.origin
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.origin)
