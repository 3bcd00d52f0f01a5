"""The sections of a report. A `Section` in any module here is found by itself.

Those of the `multiclass` package stand in for them where there are many classes.
"""

import pkgutil
from importlib import import_module

from caliblab.render.view import Section


def sections_of(kind: str) -> list[Section]:
    """The sections for an analysis of this kind, in reading order."""
    package = import_module(__name__ if kind == "binary" else f"{__name__}.{kind}")
    modules = [
        import_module(f"{package.__name__}.{module.name}")
        for module in pkgutil.iter_modules(package.__path__)
        if not module.ispkg
    ]
    found = {item for module in modules for item in vars(module).values() if type(item) is Section}
    return sorted(found, key=lambda section: section.order)
