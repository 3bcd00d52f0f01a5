"""Work that only the browser's own Python can do, run under Node."""

import tempfile
from pathlib import Path

from caliblab.web.builder.cache import Files, read_files, write_files
from caliblab.web.builder.downloads import node_tool, pyodide_dir, run

_TRACE = """
import sys

sys.path.insert(0, "/build")
for stage, script in SCRIPTS.items():
    exec(script)
    files = [str(getattr(module, "__file__", "")) for module in list(sys.modules.values())]
    with open(stage, "w") as trace:
        print(*(file.split("/", 2)[-1] for file in files), file=trace)
"""


def _run(task: str, script: str, files: Files, library: Path | None) -> Files:
    """Run a script among some files, and return the files that it leaves."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        write_files(work, {"task.py": script.encode(), **files})
        runner = Path(__file__).with_name("pyodide_runner.mjs")
        run(task, node_tool("node"), runner, pyodide_dir(), work, library or work, cwd=work)
        return read_files(work)


def compiled(files: Files, library: Path | None = None, optimize: int = 0) -> Files:
    """The files, with bytecode in place of each source. A compiled library starts Python sooner."""
    sources = {f"sources/{name}": text for name, text in files.items() if name.endswith(".py")}
    script = Path(__file__).with_name("bytecode.py").read_text(encoding="utf-8")
    script += f"compile_folder(Path('sources'), {optimize})"
    left = _run("compile for the browser", script, sources, library)
    others = {name: content for name, content in files.items() if not name.endswith(".py")}
    return others | {name.removeprefix("sources/") + "c": left[f"{name}c"] for name in sources}


def traced(scripts: dict[str, str], library: Path, files: Files) -> dict[str, list[str]]:
    """Run the scripts in turn among the files, and give the files imported by the end of each."""
    left = _run("trace imports", f"SCRIPTS = {scripts}{_TRACE}", files, library)
    return {stage: left[stage].decode().split() for stage in scripts}
