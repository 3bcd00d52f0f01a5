"""Compile sources to bytecode. This runs inside Pyodide, since bytecode belongs to one version."""

import marshal
from importlib.util import MAGIC_NUMBER
from pathlib import Path


def compile_folder(folder: Path, optimize: int) -> None:
    """Replace each source by its bytecode."""
    for path in list(folder.rglob("*.py")):
        name = path.relative_to(folder).as_posix()
        code = compile(path.read_bytes(), name, "exec", optimize=optimize, dont_inherit=True)
        path.with_suffix(".pyc").write_bytes(MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
        path.unlink()
