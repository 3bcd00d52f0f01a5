"""Write the site: `index.html`, and one folder of assets that is named after its contents."""

import shutil
from pathlib import Path

from caliblab.web.builder.cache import Files, create_once, digest, read_files, write_files
from caliblab.web.builder.downloads import pyodide_dir
from caliblab.web.builder.notices import notices
from caliblab.web.builder.packs import python_packs
from caliblab.web.resources import artifacts_dir, site_dir

_MARK = b"<!-- Written by caliblab build-site. -->\n"
# Pyodide insists on fetching a zip of the standard library; ours comes in the packs.
_EMPTY_ZIP = b"PK\x05\x06" + bytes(18)


def runtime_files() -> Files:
    """What `site/runtime.js` fetches."""
    names = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
    pyodide = {name: (pyodide_dir() / name).read_bytes() for name in names}
    return pyodide | python_packs() | {"python_stdlib.zip": _EMPTY_ZIP}


def build_site(folder: Path) -> None:
    """Write the site into a folder, replacing an earlier build and nothing else."""
    from caliblab.web.page import index_html

    index = folder / "index.html"
    if index.exists() and not index.read_bytes().endswith(_MARK):
        raise FileExistsError(f"{index} was not written by caliblab: move it, or pick a new folder")
    assets = read_files(site_dir()) | runtime_files()
    assets["adult.json"] = (artifacts_dir() / "adult.json").read_bytes()
    assets["licenses.txt"] = notices()
    prefix = f"assets/{digest(assets)}/"
    page = index_html(prefix).encode() + _MARK
    current = create_once(folder / prefix, lambda draft: write_files(draft, assets))
    index.write_bytes(page)
    for earlier in current.parent.glob("[0-9a-f]" * len(current.name)):
        # Only a folder that a build wrote, untouched since, is named after its own contents.
        if earlier != current and digest(read_files(earlier)) == earlier.name:
            shutil.rmtree(earlier)
