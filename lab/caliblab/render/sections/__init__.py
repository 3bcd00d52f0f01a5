"""The sections of a report. A `Section` in any module here is found by itself.

Those of the `binary` and `multiclass` packages serve that kind of study alone.
"""

import pkgutil
from importlib import import_module

from caliblab.render.view import Section


def sections_of(kind: str) -> list[Section]:
    """The sections for an analysis of this kind, in reading order."""
    modules = [
        import_module(f"{package}.{module.name}")
        for package in (__name__, f"{__name__}.{kind}")
        for module in pkgutil.iter_modules(import_module(package).__path__)
        if not module.ispkg
    ]
    found = {item for module in modules for item in vars(module).values() if type(item) is Section}
    return sorted(found, key=lambda section: section.order)
