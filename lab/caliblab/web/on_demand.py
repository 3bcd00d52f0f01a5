"""In the browser, an import of a module that is in a later pack downloads that pack."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder


class OnDemandFinder:
    """The last finder asked. `provide(name)` puts a module on disk, if any pack has it."""

    def __init__(self, provide: Callable[[str], bool]) -> None:
        self._provide = provide

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not self._provide(name):
            return None
        sys.path_importer_cache.clear()
        return PathFinder.find_spec(name, path)


def install(provide: Callable[[str], bool]) -> None:
    sys.meta_path.append(OnDemandFinder(provide))
