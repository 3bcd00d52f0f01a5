"""What the browser's library goes without, so that it starts sooner and weighs less."""

import re
from typing import NamedTuple

from caliblab.web.builder.cache import Files, digest

_KEPT = re.compile(r".*\.(py|so)$|chardet/models/")
# Tests, build tools and the interactive prompt.
_LEFT_OUT = re.compile(
    r"(.*/tests|_pyrepl|numpy/(f2py|_pyinstaller|random/_examples))/|.*_tests\.|numpy/conftest"
)


class Edit(NamedTuple):
    """`written_for` is the digest of the file as it was when the edit was checked against it."""

    written_for: str
    replacement: str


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
}


def trimmed(files: Files) -> Files:
    kept = {
        name: content
        for name, content in files.items()
        if _KEPT.match(name) and not _LEFT_OUT.match(name)
    }
    if missing := EDITS.keys() - kept.keys():
        raise ValueError(f"the browser's library must have {sorted(missing)}")
    for name, (written_for, replacement) in EDITS.items():
        if (found := digest({name: kept[name]})) != written_for:
            raise ValueError(f"{name} has changed: check its edit, and note the digest {found}")
        kept[name] = replacement.encode()
    return kept
