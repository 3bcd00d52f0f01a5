"""Work that only the browser's own Python can do, run under Node."""

import tempfile
from pathlib import Path

from caliblab.web.builder.cache import Files, read_files, write_files
from caliblab.web.builder.downloads import node_tool, pyodide_dir, run

_COMPILE = """
import marshal, os, sys
from importlib.util import MAGIC_NUMBER

for folder, _, names in os.walk("sources"):
    for name in names:
        path = f"{folder}/{name}"
        with open(path, "rb") as source:
            code = compile(source.read(), path.removeprefix("sources/"), "exec", optimize=LEVEL)
        with open(path + "c", "wb") as bytecode:
            bytecode.write(MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
        os.remove(path)
"""
_TRACE = """
import sys

files = [getattr(module, "__file__", "") for module in sys.modules.values()]
with open("trace", "w") as trace:
    print(*(file[9:] for file in files if str(file).startswith("/library/")), file=trace)
"""


def _run(task: str, script: str, files: Files, library: Path | None) -> Files:
    """Run a script among some files, and return the files that it leaves."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        write_files(work, {"task.py": script.encode(), **files})
        runner = Path(__file__).with_name("pyodide_runner.mjs")
        run(task, node_tool("node"), runner, pyodide_dir(), work, library or work, cwd=work)
        return read_files(work)


def compiled(files: Files, *, optimize: int, library: Path | None = None) -> Files:
    """The files, with bytecode in place of each source. A compiled library starts Python sooner."""
    sources = {f"sources/{name}": text for name, text in files.items() if name.endswith(".py")}
    left = _run("compile for the browser", f"LEVEL = {optimize}{_COMPILE}", sources, library)
    others = {name: content for name, content in files.items() if not name.endswith(".py")}
    return others | {f"{name[8:]}c": left[f"{name}c"] for name in sources}


def traced(script: str, library: Path) -> set[str]:
    """The library's files that starting Python and running a script import."""
    return set(_run("trace imports", script + _TRACE, {}, library)["trace"].decode().split())
