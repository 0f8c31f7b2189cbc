"""Our functions behind `scipy.cluster.hierarchy`, for libraries that the user cannot edit."""

import contextlib
import importlib
import sys
import threading
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from hiercluster import hierarchy

Namespace = dict[str, Any]

_lock = threading.RLock()
_active: "_Patch | None" = None


def patch_scipy() -> contextlib.AbstractContextManager[object]:
    """Put hiercluster's functions and classes behind `scipy.cluster.hierarchy`, at once.

    This reaches modules that have already imported them by name, but not references kept elsewhere,
    such as in a default argument. It holds for all threads of this process and for forked children.

    Returns
    -------
    context manager
        Leaving it undoes this call. If SciPy was patched already, it stays so.
    """
    global _active
    undo = contextlib.ExitStack()
    with _lock:
        if _active is None:
            _active = _Patch(importlib.import_module("scipy.cluster.hierarchy"))
            undo.callback(unpatch_scipy)
        _active.apply()
    return undo


def unpatch_scipy() -> None:
    """Undo `patch_scipy`, also in modules that have imported from SciPy since."""
    global _active
    with _lock:
        if _active is not None:
            _active.undo()
            _active = None


class _Patch:
    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.module_type = type(module)
        self.ours = {name: getattr(hierarchy, name) for name in hierarchy.__all__}
        self.theirs = {name: getattr(module, name) for name in self.ours}
        # A name that holds our function goes back to SciPy's only if it came from SciPy.
        self.direct = {(id(space), key) for space, key, _ in _bindings(_modules(), self.ours)}
        self.borrowers: dict[tuple[int, str], Namespace] = {}

    def apply(self) -> None:
        for space, key, name in _bindings(_modules(), self.theirs):
            space[key] = self.ours[name]
            self.borrowers[id(space), name] = space
        ours, borrowers = self.ours, self.borrowers

        class WatchedModule(ModuleType):
            def __getattribute__(self, name: str) -> Any:
                if name in ours:
                    space = sys._getframe(1).f_globals
                    borrowers[id(space), name] = space
                return super().__getattribute__(name)

        self.module.__class__ = WatchedModule

    def undo(self) -> None:
        self.module.__class__ = self.module_type
        for (_, name), borrower in list(self.borrowers.items()):
            for space, key, _ in _bindings([borrower], {name: self.ours[name]}):
                if (id(space), key) not in self.direct:
                    space[key] = self.theirs[name]
        vars(self.module).update(self.theirs)


def _modules() -> list[Namespace]:
    # Plain attribute access would make lazy modules load.
    return [
        object.__getattribute__(module, "__dict__")
        for module in list(sys.modules.values())
        if issubclass(type(module), ModuleType)
    ]


def _bindings(spaces: list[Namespace], wanted: Namespace) -> Iterator[tuple[Namespace, str, str]]:
    """Each variable that holds a wanted object: its namespace, its name, and the object's name."""
    names = {id(value): name for name, value in wanted.items()}
    for space in spaces:
        for key, value in list(space.items()):
            if id(value) in names:
                yield space, key, names[id(value)]
