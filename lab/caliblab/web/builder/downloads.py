"""The pinned third-party archives, fetched once by npm and pip and checked by hash."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from caliblab.web.builder.cache import Files, cached, write_files


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    sha256: str
    platform: str = "any"


PYODIDE = Pin(
    "pyodide", "314.0.8", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
)
# The Parquet reader and its codecs, each with the folder of the package that holds its modules.
SCRIPTS = {
    Pin(
        "hyparquet", "1.35.0", "faec47d070901d95b73d31048c9456d00cddd5cd9a920c900d79839f90fdb0d1"
    ): "src",
    Pin(
        "hyparquet-compressors",
        "1.1.2",
        "d0b146d31c35a8f51ee05358326fb833ff13347e64d7c61b8592e9de0a76c3cc",
    ): "src",
    Pin(
        "fzstd", "0.1.1", "5ed2ee2d3439067be211d0093292c708a831045372342c897437e5a4997c45c5"
    ): "esm",
}
WHEELS = (
    Pin(
        "numpy",
        "2.6.0",
        "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
        "pyemscripten_2026_0_wasm32",
    ),
    Pin("chardet", "7.8.0", "e3cb7e2dd1522269dc1ac66be97f7c15275d302d08038e43d1cf605fbc63bd11"),
    Pin(
        "python-dateutil",
        "4.0.0",
        "a5e246f79eb80475e691bf93862cead98decd8a498cf53ba0516fcdc0f50dc1c",
    ),
    Pin("openpyxl", "3.1.5", "5282c12b107bffeef825f4617dc029afaf41d0ea60823bbb665ef3079dc79de2"),
    Pin("et-xmlfile", "2.0.0", "7a91720bc756843502c3b7504c77b8fe44217c85c537d85037f0f536151b2caa"),
)


def node_tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(
            f"building the page needs {name}, which is not on PATH: "
            "install Node.js 20 or newer with npm, from https://nodejs.org"
        )
    return path


def run(task: str, *command: str | Path, cwd: Path) -> None:
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise OSError(f"could not {task}:\n{result.stderr.strip()[-3000:]}")


def _fetch(pin: Pin, folder: Path, *command: str) -> Path:
    print(f"Fetching {pin.name} {pin.version} (once)", file=sys.stderr)
    run(f"fetch {pin.name} {pin.version}", *command, cwd=folder)
    (archive,) = folder.iterdir()
    found = hashlib.sha256(archive.read_bytes()).hexdigest()
    if found != pin.sha256:
        raise OSError(f"{archive.name} must have the sha256 {pin.sha256}, got {found}")
    return archive


def npm_package(pin: Pin) -> Path:
    """The folder that holds the package, unpacked."""

    def fill(folder: Path) -> None:
        archive = _fetch(pin, folder, node_tool("npm"), "pack", f"{pin.name}@{pin.version}")
        with tarfile.open(archive) as package:
            for member in package:
                if content := package.extractfile(member):
                    write_files(folder, {member.name.removeprefix("package/"): content.read()})
        archive.unlink()

    return cached(f"{pin.name}-{pin.sha256[:16]}", fill)


def pyodide_dir() -> Path:
    return npm_package(PYODIDE)


def wheel(pin: Pin) -> Path:
    command = (
        *(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"),
        *(f"--platform={pin.platform}", "--python-version=3.14", f"{pin.name}=={pin.version}"),
    )
    folder = cached(f"{pin.name}-{pin.sha256[:16]}", lambda draft: _fetch(pin, draft, *command))
    return next(folder.glob("*.whl"))


def unzip(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
