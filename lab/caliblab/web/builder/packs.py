"""The Python that the page downloads, split into packs.

`caliblab` is our package. `start` is as much of the library as starting Python and our own import
statements reach. `files` and `workbook` read users' files, and `rest` is all that remains, so that
no module is ever missing. Those three are fetched when they are needed.
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

from caliblab.web.builder.cache import Files, cached, digest, read_files, write_files
from caliblab.web.builder.compiler import compiled, traced
from caliblab.web.builder.downloads import WHEELS, pyodide_dir, unzip, wheel
from caliblab.web.builder.trims import DEFERRED, trimmed
from caliblab.web.resources import PACKAGE

_NOT_IN_BROWSER = (
    *("cli/", "data/", "training/", "web/builder/"),
    *("__init__.pyi", "__main__.py", "io/formats/npy.py", "io/formats/parquet.py"),
)
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import|import ([\w.]+)(?: as \w+)?\s*$)", re.MULTILINE)
_NUMPY_NAME = re.compile(r"\bnp\.(\w+)")
# A file goes to the first pack whose script imports it, or whose folders hold it.
_SCRIPTS = {
    "start": """
import numpy as np, pkgutil, traceback
np.random.default_rng(0).permutation(3), np.tile(np.eye(2), 2), list(pkgutil.iter_modules())
traceback.print_exception(ValueError(np.ones(2)))
""",
    "files": """
import chardet, dateutil.parser
chardet.detect(b"caf\\xe9 " * 20), dateutil.parser.parse("3 May 2024 10:00 +02:00")
""",
    "workbook": """
import io, openpyxl
openpyxl.Workbook().save(saved := io.BytesIO())
list(openpyxl.load_workbook(saved, read_only=True).active.values)
""",
}
_FOLDERS = {"files": ("chardet/", "encodings/"), "workbook": ("openpyxl/",)}


def pack(files: Files) -> bytes:
    """A line of JSON with each file's name and size, then the contents. Hosts compress it."""
    header = json.dumps([[name, len(content)] for name, content in files.items()]).encode()
    return b"".join([header, b"\n", *files.values()])


def _step(name: str, inputs: Files, make: Callable[[], Files]) -> Path:
    """A cached step of the build. It runs again if its inputs or the builder itself change."""
    key = digest(read_files(Path(__file__).parent) | inputs)
    return cached(f"{name}-{key}", lambda folder: write_files(folder, make()))


def _library() -> Files:
    """The standard library and the wheels, trimmed and compiled."""
    files = unzip(pyodide_dir() / "python_stdlib.zip")
    for pin in WHEELS:
        files |= unzip(wheel(pin))
    print("Compiling the browser's Python (once)", file=sys.stderr)
    return compiled(trimmed(files), optimize=2, deferred=DEFERRED)


def _warm_up(sources: Files) -> str:
    """A script that reaches every standard module and NumPy name that our sources mention."""
    text = b"\n".join(code for name, code in sources.items() if name.endswith(".py")).decode()
    known = {*sys.stdlib_module_names, "numpy"}
    modules = sorted({"".join(match) for match in _IMPORT.findall(text)})
    imports = [f"import {name}" for name in modules if name.partition(".")[0] in known]
    names = [f"hasattr(np, {name!r})" for name in sorted(set(_NUMPY_NAME.findall(text)))]
    return "\n".join([_SCRIPTS["start"], *imports, *names])


def _library_packs(library: Path, warm_up: str) -> Files:
    reached = traced(_SCRIPTS | {"start": warm_up}, library)
    packs: dict[str, Files] = {home: {} for home in (*reached, "rest")}
    homes = {}
    for name, content in read_files(library).items():
        wanted = (h for h in reached if name in reached[h] or name.startswith(_FOLDERS.get(h, ())))
        home = next(wanted, "rest")
        packs[home][name] = content
        if home != "start":
            homes[name.partition(".")[0].removesuffix("/__init__").replace("/", ".")] = home
    packs["start"]["later.json"] = json.dumps(homes).encode()
    return {f"{name}.pack": pack(content) for name, content in packs.items()}


def python_packs() -> Files:
    sources = {
        f"caliblab/{name}": content
        for name, content in read_files(PACKAGE).items()
        if not name.startswith(_NOT_IN_BROWSER)
    }
    warm_up = _warm_up(sources)
    library = _step("library", {}, _library)
    theirs = _step("packs", {"warm-up": warm_up.encode()}, lambda: _library_packs(library, warm_up))
    ours = _step("caliblab", sources, lambda: {"caliblab.pack": pack(compiled(sources, library))})
    return read_files(theirs) | read_files(ours)
