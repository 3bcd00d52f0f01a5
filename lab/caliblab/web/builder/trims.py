"""Changes that make the browser's library start sooner and keep the first visit under 8 MB."""

import re
from typing import NamedTuple

from caliblab.web.builder.cache import Files, digest

_KEPT = re.compile(r".*\.(py|so)$|chardet/models/")
# Tests, build tools and the interactive prompt.
_LEFT_OUT = re.compile(
    r"(.*/tests|_pyrepl|numpy/(f2py|_pyinstaller|random/_examples))/|.*_tests\.|numpy/conftest"
)

# Imports, given by how they start, that wait until the name they bind is used.
DEFERRED = {
    "numpy/__init__.py": [
        "from . import matrixlib",
        "from ._array_api_info",
        "from .lib",
        "from .matrixlib",
        "from numpy.__config__",
    ],
    "numpy/lib/__init__.py": ["from . import", "from ._"],
    "numpy/lib/_function_base_impl.py": ["from numpy.lib."],
    "numpy/lib/_index_tricks_impl.py": ["from numpy.lib."],
    "numpy/lib/_shape_base_impl.py": ["from numpy.lib.", "from numpy.matrixlib"],
    "numpy/random/__init__.py": ["from . import _pickle", "from ._mt", "from ._ph", "from ._sfc"],
}


class Edit(NamedTuple):
    """`written_for` is the digest of the file as it was when the edit was checked against it."""

    written_for: str
    replacement: str
    pattern: str = ".+"


_NO_PACKAGE_LOADER = """
class Folder:
    def __str__(self): return "/library"
SITE_PACKAGES = DSO_DIR = Folder()
def init_loaded_packages(): pass
"""
EDITS = {
    # The page calls Python and is answered at once: it has no event loop and installs no wheels.
    "asyncio/__init__.py": Edit("c18ce11ff60bc72b", ""),
    "pyodide/__init__.py": Edit("4456c6e866b82620", ""),
    "pyodide/_package_loader.py": Edit("750883708cbe9e63", _NO_PACKAGE_LOADER),
    # Listing the names for `from numpy import *` would load all that is deferred.
    "numpy/__init__.py": Edit("a310cc8b6b26dd7b", "", r"    __all__ = list\(.*?\n    \)\n"),
    # The legacy generator: `default_rng` only checks that its seed is not one.
    "numpy/random/__init__.py": Edit(
        "f7d206d0f4702e13", "class RandomState: pass", r"from \.mtrand import \*"
    ),
}


def trimmed(files: Files) -> Files:
    kept = {
        name: content
        for name, content in files.items()
        if _KEPT.match(name) and not _LEFT_OUT.match(name)
    }
    if missing := {*DEFERRED, *EDITS} - kept.keys():
        raise ValueError(f"the browser's library must have {sorted(missing)}")
    for name, (written_for, replacement, pattern) in EDITS.items():
        if (found := digest({name: kept[name]})) != written_for:
            raise ValueError(f"{name} has changed: check its edit, and note the digest {found}")
        kept[name] = re.sub(pattern.encode(), replacement.encode(), kept[name], flags=re.DOTALL)
    return kept
