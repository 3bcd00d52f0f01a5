// Run WORK/task.py in Pyodide, with WORK as its working folder and LIBRARY first on its path.
// Usage: node pyodide_runner.mjs PYODIDE WORK LIBRARY
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [home, work, library] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${home}/pyodide.mjs`).href);
try {
  const pyodide = await loadPyodide({
    indexURL: home,
    env: { HOME: "/build", PYTHONPATH: "/library", PYTHONDONTWRITEBYTECODE: "1" },
    /** @param {any} FS */
    fsInit(FS) {
      FS.mkdir("/library");
      FS.mount(FS.filesystems.NODEFS, { root: library }, "/library");
      FS.mount(FS.filesystems.NODEFS, { root: work }, "/build");
    },
  });
  pyodide.runPython(readFileSync(`${work}/task.py`, "utf8"));
} catch (error) {
  // Left uncaught, Node would print a megabyte of minified source with it.
  console.error(String(error));
  process.exit(1);
}
