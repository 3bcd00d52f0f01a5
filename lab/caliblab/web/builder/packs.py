"""The Python that the page downloads, split into packs.

`start` holds what is imported by starting Python and by every import statement of our own. All the
rest of the library is in `files` and `workbook`, which come later, or when an import asks for them.
"""

import gzip
import json
import re
import sys
from pathlib import Path

from caliblab.web.builder.cache import Files, cached, digest, read_files, write_files
from caliblab.web.builder.compiler import compiled, traced
from caliblab.web.builder.downloads import WHEELS, pyodide_dir, unzip, wheel
from caliblab.web.resources import PACKAGE

# Tests, build tools, documentation tools and the interactive prompt.
_UNUSED = re.compile(
    r"(.*/tests|_pyrepl|numpy/(f2py|_pyinstaller|random/_examples))/|.*_tests\.|numpy/conftest"
)
_NOT_IN_BROWSER = ("cli/", "data/", "training/", "web/builder/", "__main__")
_WORKBOOK = ("openpyxl/", "et_xmlfile/")
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import|import ([\w.]+)(?: as \w+)?$)", re.MULTILINE)


def pack(files: Files) -> bytes:
    """A line of JSON with each file's name and size, then the contents, all gzipped."""
    header = json.dumps([[name, len(content)] for name, content in files.items()]).encode()
    return gzip.compress(b"".join([header, b"\n", *files.values()]), 6, mtime=0)


def _library() -> Path:
    """The standard library and the wheels, compiled."""
    files = unzip(pyodide_dir() / "python_stdlib.zip")
    for pin in WHEELS:
        files |= unzip(wheel(pin))
    files = {
        name: content
        for name, content in sorted(files.items())
        if name.endswith((".py", ".so")) and not _UNUSED.match(name)
    }

    def fill(folder: Path) -> None:
        print("Compiling the Python runtime (once)", file=sys.stderr)
        write_files(folder, compiled(files, optimize=2))

    return cached(f"library-{digest(files)}", fill)


def _warm_up(sources: Files) -> str:
    """A script that reaches every standard module and NumPy name that our sources mention."""
    text = b"\n".join(code for name, code in sources.items() if name.endswith(".py")).decode()
    modules = {"".join(match) for match in _IMPORT.findall(text)}
    known = {*sys.stdlib_module_names, "numpy"}
    imports = [f"import {name}" for name in sorted(modules) if name.split(".")[0] in known]
    return "\n".join([*imports, "import numpy as np", "np.random.default_rng(0)"])


def _split(library: Path, warm_up: str) -> Files:
    files, first = read_files(library), traced(warm_up, library)
    packs: dict[str, Files] = {"start": {}, "files": {}, "workbook": {}}
    for name, content in files.items():
        later = "workbook" if name.startswith(_WORKBOOK) else "files"
        packs["start" if name in first else later][name] = content
    homes = {
        name.split(".")[0].removesuffix("/__init__").replace("/", "."): later
        for later in ("files", "workbook")
        for name in packs[later]
    }
    packs["start"]["later.json"] = json.dumps(homes).encode()
    return {f"{name}.pack": pack(content) for name, content in packs.items()}


def python_packs() -> Files:
    library = _library()
    sources = {
        f"caliblab/{name}": content
        for name, content in read_files(PACKAGE).items()
        if not name.startswith(_NOT_IN_BROWSER) and not name.endswith(".pyi")
    }
    warm_up = _warm_up(sources)
    recipe = read_files(Path(__file__).parent) | {"library": library.name.encode()}
    runtime = cached(
        f"packs-{digest(recipe | {'warm-up': warm_up.encode()})}",
        lambda folder: write_files(folder, _split(library, warm_up)),
    )
    ours = cached(
        f"caliblab-{digest(recipe | sources)}",
        lambda folder: write_files(
            folder, {"caliblab.pack": pack(compiled(sources, optimize=0, library=library))}
        ),
    )
    return read_files(runtime) | read_files(ours)
