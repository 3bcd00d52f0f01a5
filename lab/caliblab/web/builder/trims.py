"""Changes that make the browser's library start sooner. The build fails if one no longer fits."""

import re

from caliblab.web.builder.cache import Files

# Tests, build tools and the interactive prompt.
_LEFT_OUT = re.compile(
    r"(.*/tests|_pyrepl|numpy/(f2py|_pyinstaller|random/_examples))/|.*_tests\.|numpy/conftest"
)

# Imports, given by how they start, that wait until the name they bind is used.
DEFERRED = {
    "_pyodide/_base.py": ["import linecache"],
    "html/__init__.py": ["from html.entities"],
    "numpy/__init__.py": [
        "from . import matrixlib",
        "from ._array_api_info",
        "from .lib",
        "from .matrixlib",
        "from numpy.__config__",
    ],
    "numpy/_core/_methods.py": ["import pickle"],
    "numpy/lib/__init__.py": ["from . import", "from ._"],
    "numpy/lib/_function_base_impl.py": ["from numpy.lib."],
    "numpy/lib/_index_tricks_impl.py": ["from numpy.lib."],
    "numpy/lib/_shape_base_impl.py": ["from numpy.lib.", "from numpy.matrixlib"],
    "numpy/matrixlib/defmatrix.py": ["from numpy.linalg"],
    "numpy/random/__init__.py": ["from . import _pickle", "from ._mt", "from ._ph", "from ._sfc"],
    "secrets.py": ["import base64", "from hmac"],
    "traceback.py": ["import _colorize", "import codeop", "import linecache"],
    "urllib/parse.py": ["import ipaddress"],
}

_NO_PACKAGE_LOADER = """
class Folder:
    def __str__(self): return "/library"
SITE_PACKAGES = DSO_DIR = Folder()
def init_loaded_packages(): pass
"""
_WHOLE_FILE = r"(?s).+"
# File, pattern, replacement.
_EDITS = [
    # The page calls Python and is answered at once: it has no event loop and installs no wheels.
    ("asyncio/__init__.py", _WHOLE_FILE, ""),
    ("pyodide/__init__.py", _WHOLE_FILE, ""),
    ("pyodide/_package_loader.py", _WHOLE_FILE, _NO_PACKAGE_LOADER),
    # Nobody reads help() in a worker.
    ("_pyodide/docstring.py", _WHOLE_FILE, "def get_cmeth_docstring(function): return ''"),
    ("dataclasses.py", r"if not getattr\(cls, '__doc__'\):", "if False:"),
    ("numpy/_core/_add_newdocs.py", _WHOLE_FILE, ""),
    ("numpy/_core/_add_newdocs_scalars.py", _WHOLE_FILE, ""),
    ("numpy/_core/overrides.py", "if not verify and .*:", "if False:"),
    # NumPy's check of its own signatures, its star import, and ctypes, which is optional.
    ("numpy/_core/overrides.py", "if verify:", "if False:"),
    ("numpy/__init__.py", r"(?s)    __all__ = list\(.*?\n    \)\n", ""),
    ("numpy/_core/_internal.py", "    import ctypes\n", "    ctypes = None\n"),
    # The legacy generator: `default_rng` only checks that its seed is not one.
    ("numpy/random/__init__.py", r"from .mtrand import \*", "class RandomState: pass"),
]


def trimmed(files: Files) -> Files:
    kept = {
        name: content
        for name, content in files.items()
        if name.endswith((".py", ".so")) and not _LEFT_OUT.match(name)
    }
    if missing := DEFERRED.keys() - kept.keys():
        raise ValueError(f"the browser's library must have {sorted(missing)}")
    for name, pattern, replacement in _EDITS:
        kept[name], count = re.subn(pattern.encode(), replacement.encode(), kept.get(name, b""))
        if count != 1:
            raise ValueError(f"{name} must match {pattern!r} once, got {count} matches")
    # Starting makes many objects and hardly any garbage.
    return kept | {"sitecustomize.py": b"import gc; gc.set_threshold(100_000)"}
