"""Folders that are built once, named after their inputs, and safe to share between processes."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

Files = dict[str, bytes]
_KEPT_SECONDS = 30 * 24 * 3600


def digest(files: Mapping[str, bytes]) -> str:
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        total.update(f"{name}\0{len(content)}\0".encode() + content)
    return total.hexdigest()[:16]


def read_files(folder: Path) -> Files:
    """Everything under a folder, less hidden files and Python's own caches."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        path.as_posix(): (folder / path).read_bytes()
        for path in paths
        if not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """A folder in the user's cache. A draft is filled and renamed, so it is absent or complete."""
    folder = user_cache_path("caliblab", ensure_exists=True) / name
    if not folder.exists():
        with tempfile.TemporaryDirectory(prefix="draft-", dir=folder.parent) as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            fill(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another build got there first.
                    raise
            _move_unused(folder.parent, Path(scratch))
    with suppress(OSError):  # A read-only cache still serves.
        os.utime(folder)
    return folder


def _move_unused(cache: Path, trash: Path) -> None:
    for folder in cache.iterdir():
        with suppress(OSError):  # Another build may be moving it too.
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                folder.rename(trash / folder.name)
