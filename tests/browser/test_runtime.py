"""The Python that ships, started in a worker as the page starts it."""

import base64
import importlib.util
import io
import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from caliblab.render.document import stylesheet
from page_support import csv_of, download, open_view, pick
from support import ROOT, sample

# The worker's answer is the value of the script's last expression, or the error that stopped it.
RUN = """async ({ runtime, script, packs, archive }) => {
  const source = `
    import { startPython } from "${runtime}";
    onmessage = async ({ data: { script, packs, archive } }) => {
      try {
        const { pyodide, load } = await startPython(() => {});
        for (const pack of packs) await load(pack);
        pyodide.FS.writeFile("/archive.base64", archive);
        postMessage(pyodide.runPython(script));
      } catch (error) {
        postMessage(String(error));
      }
    };`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url, { type: "module" });
  worker.postMessage({ script, packs, archive });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => reject(new Error("the worker did not load"));
  });
}"""
PYTEST = """
import base64, contextlib, io, os, sys, zipfile
zipfile.ZipFile(io.BytesIO(base64.b64decode(open("/archive.base64").read()))).extractall("/checkout")
os.chdir("/checkout")
sys.path.append("/checkout/tools")
import pytest
options = "-q --tb=short --capture=sys -p no:faulthandler -p no:cacheprovider -p no:debugging"
with contextlib.redirect_stdout(io.StringIO()) as log:
    status = pytest.main(["tests", *options.split(), "-o", "addopts=--import-mode=importlib"])
f"{log.getvalue()}exit status {status}"
"""


@pytest.fixture
def worker(new_page, site_url, built_site):
    (assets,) = (built_site / "assets").iterdir()
    folder = f"{site_url}assets/{assets.name}/"
    page = new_page()
    page.route(site_url, lambda route: route.fulfill(body='<link rel="icon" href="data:,">'))
    page.goto(site_url)

    class Worker:
        context = page.context
        fetched = []  # noqa: RUF012

        def run(self, script, packs=(), archive=b""):
            message = {"script": script, "packs": packs, "runtime": f"{folder}runtime.js"}
            return page.evaluate(RUN, message | {"archive": base64.b64encode(archive).decode()})

    page.context.on("request", lambda request: Worker.fetched.append(request.url.split("/")[-1]))
    return Worker()


def travels(path):
    """Unmarked tests stay behind, since merely collecting them imports what the page lacks."""
    if path.name.startswith("test_") and path.suffix == ".py":
        return "\npytestmark = pytest.mark.wasm" in path.read_text("utf-8")
    return path.suffix != ".pyc" and path.name != "conftest.py"


def zipped_tests():
    """A zip of the tests marked `wasm` and of pytest. The standard library is the site's own."""
    roots = {"tests": ROOT / "tests", "pyproject.toml": ROOT / "pyproject.toml"}
    roots["artifacts"] = ROOT / "artifacts"
    for name in ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"):
        origin = Path(importlib.util.find_spec(name).origin)
        path = origin.parent if origin.stem == "__init__" else origin
        roots[f"tools/{path.name}"] = path
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, root in roots.items():
            for path in (root, *root.rglob("*")):
                if path.is_file() and travels(path):
                    archive.write(path, Path(name, path.relative_to(root)))
    return content.getvalue()


def test_the_core_passes_its_tests_in_webassembly(worker):
    log = worker.run(PYTEST, packs=["views"], archive=zipped_tests())
    assert log.endswith("exit status 0"), log


def test_the_default_view_needs_no_later_pack(open_lab):
    (worker,) = open_lab().workers
    fetched = worker.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    packs = {url.split("/")[-1] for url in fetched if url.endswith(".pack")}
    assert packs - {"views.pack"} == {"start.pack"}  # That one comes in the first idle moment.


def test_a_plain_file_its_views_and_its_downloads_need_no_rare_pack(lab):
    fetched = []
    lab.context.on("request", lambda request: fetched.append(request.url.split("/")[-1]))
    pick(lab, "mine.csv", csv_of("y,p,age", *sample(0, 600), range(600)))
    expect(lab.locator("#source")).to_contain_text("mine.csv")
    for label in ("Python", "Recalibrated file", "Report (HTML)", "Figures (SVG)"):
        download(lab, label)
    for title in lab.locator("nav a").all_inner_texts():
        open_view(lab, title)
    assert "files.pack" in fetched
    assert {"rest.pack", "workbook.pack"}.isdisjoint(fetched)


def test_an_import_fetches_the_pack_that_holds_it(worker):
    script = "import colorsys; f\"{colorsys.rgb_to_hsv(3, 0, 0)[2]} {b'a'.decode('cp037')}\""
    assert worker.run(script) == "3 /"
    assert [worker.fetched.count(f"{name}.pack") for name in ("rest", "files")] == [1, 1]
    assert "workbook.pack" not in worker.fetched


def test_a_module_that_no_pack_holds_is_not_found(worker):
    assert "No module named 'pandas'" in worker.run("import pandas")
    assert "rest.pack" not in worker.fetched


def test_loaded_packs_are_enough_for_every_module_of_ours(worker):
    script = """
import caliblab, importlib, openpyxl, pkgutil
for module in pkgutil.walk_packages(caliblab.__path__, "caliblab."):
    try:
        importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        assert error.name == "narwhals", error  # Data frames never reach the page.
from caliblab.render.document import stylesheet
stylesheet()
"""
    assert worker.run(script, packs=["views", "files", "workbook"]) == stylesheet()
    assert "rest.pack" not in worker.fetched


@pytest.mark.parametrize(
    "name", ["start.pack", "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"]
)
def test_a_missing_file_is_an_error_that_names_it(worker, problems, name):
    worker.context.route(f"**/{name}", lambda route: route.fulfill(status=404))
    assert name in worker.run("'started'")
    problems.clear()


def test_the_first_answer_imports_nothing_of_the_other_views(built_site):
    (pack,) = built_site.glob("assets/*/start.pack")
    names = [name for name, _ in json.loads(pack.read_bytes().partition(b"\n")[0])]
    later = "segments", "rules", "guarantees", "follow_up", "measures", "multiclass", "io/columns"
    assert "caliblab/web/session.pyc" in names
    assert [name for name in names if name.startswith(tuple(f"caliblab/{x}/" for x in later))] == []
