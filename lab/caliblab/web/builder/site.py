"""Write the site: `index.html`, and one folder of assets that is named after its contents."""

import shutil
from pathlib import Path

from caliblab.web.builder.cache import Files, digest, read_files, write_files
from caliblab.web.builder.downloads import pyodide_dir
from caliblab.web.builder.notices import notices
from caliblab.web.builder.packs import python_packs
from caliblab.web.page import index_html
from caliblab.web.resources import artifacts_dir, site_dir

_MARK = b"<!-- Written by caliblab build-site. -->"
# Pyodide insists on fetching a zip of the standard library; ours comes in the packs.
_EMPTY_ZIP = b"PK\x05\x06" + bytes(18)


def runtime_files() -> Files:
    """What `site/runtime.js` fetches."""
    names = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
    pyodide = {name: (pyodide_dir() / name).read_bytes() for name in names}
    return pyodide | python_packs() | {"python_stdlib.zip": _EMPTY_ZIP}


def build_site(folder: Path) -> None:
    """Write the site into a folder, replacing earlier builds and nothing else."""
    index = folder / "index.html"
    previous = index.read_bytes() if index.exists() else _MARK
    if _MARK not in previous:
        raise FileExistsError(f"{index} was not written by caliblab: move it, or pick a new folder")
    assets = read_files(site_dir()) | runtime_files()
    assets["adult.json"] = (artifacts_dir() / "adult.json").read_bytes()
    assets["licenses.txt"] = notices()
    name = digest(assets)
    page = index_html(f"assets/{name}/").encode() + _MARK
    write_files(folder / "assets" / name, assets)
    index.write_bytes(page)
    for build in (folder / "assets").glob("[0-9a-f]" * len(name)):
        # The previous build stays, for open tabs and cached copies of its index.html.
        if build.name.encode() not in page + previous and _untouched(build):
            shutil.rmtree(build)


def _untouched(build: Path) -> bool:
    """Only a folder that a build wrote, and nobody changed, is named after its own contents."""
    files = read_files(build)
    return digest(files) == build.name and len(files) == sum(p.is_file() for p in build.rglob("*"))
