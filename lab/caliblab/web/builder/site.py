"""Write the site: `index.html`, a service worker, and a folder that is named after its contents."""

import json
import shutil
from pathlib import Path

from caliblab.web.builder.cache import Files, digest, read_files, write_files
from caliblab.web.builder.downloads import SCRIPTS, npm_package, pyodide_dir
from caliblab.web.builder.notices import notices
from caliblab.web.builder.packs import python_packs
from caliblab.web.page import index_html, page_style
from caliblab.web.resources import artifacts_dir, site_dir

_MARK = b"<!-- Written by caliblab build-site. -->"
_SERVICE_WORKER = "caliblab-offline.js"
# Pyodide insists on fetching a zip of the standard library; ours comes in the packs.
_EMPTY_ZIP = b"PK\x05\x06" + bytes(18)


def runtime_files() -> Files:
    """What `site/runtime.js` and `site/parquet.js` fetch."""
    names = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
    pyodide = {name: (pyodide_dir() / name).read_bytes() for name in names}
    scripts = {
        f"{pin.name}/{path.name}": path.read_bytes()
        for pin, folder in SCRIPTS.items()
        for path in (npm_package(pin) / folder).glob("*js")
    }
    return pyodide | scripts | python_packs() | {"python_stdlib.zip": _EMPTY_ZIP}


def build_site(folder: Path) -> None:
    """Write the site into a folder, replacing earlier builds and nothing else."""
    index = folder / "index.html"
    previous = index.read_bytes() if index.exists() else _MARK
    if _MARK not in previous:
        raise FileExistsError(f"{index} was not written by caliblab: move it, or pick a new folder")
    assets = read_files(site_dir()) | runtime_files()
    for example in ("adult.json", "adult-features.json"):
        assets[example] = (artifacts_dir() / example).read_bytes()
    assets["licenses.txt"] = notices()
    assets["lab.css"] = page_style().encode()
    service_worker = assets.pop(_SERVICE_WORKER)
    assets["files.json"] = json.dumps(sorted(assets)).encode()
    name = digest(assets)
    page = index_html(f"assets/{name}/").encode() + _MARK
    write_files(folder / "assets" / name, assets)
    (folder / _SERVICE_WORKER).write_bytes(service_worker)
    index.write_bytes(page)
    for build in (folder / "assets").glob("[0-9a-f]" * len(name)):
        # The previous build stays, for open tabs and cached copies of its index.html.
        if build.name.encode() not in page + previous and _untouched(build):
            shutil.rmtree(build)


def _untouched(build: Path) -> bool:
    """Only a folder that a build wrote, and nobody changed, is named after its own contents."""
    files = read_files(build)
    return digest(files) == build.name and len(files) == sum(p.is_file() for p in build.rglob("*"))
