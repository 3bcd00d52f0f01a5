"""Time the page in Chromium: its cold start beside stock Pyodide's, its weight, its controls."""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from benchmarks.browser import chromium, served
from caliblab.web.builder.cache import read_files, write_files
from caliblab.web.builder.downloads import WHEELS, pyodide_dir, wheel
from caliblab.web.builder.site import build_site

STARTS = 5
THREE_FRAMES_MS = 3 * 1000 / 60

_STOCK_PAGE = """<script>
new Worker("worker.js", { type: "module" }).onmessage = () => {
  document.documentElement.dataset.state = "ready";
};
</script>"""
_STOCK_WORKER = """
import { loadPyodide } from "./pyodide.mjs";
const pyodide = await loadPyodide({ packages: [new URL("WHEEL", location).href] });
pyodide.runPython("import numpy");
postMessage("ready");
"""
_WATCH_STATE = """
window.nextReady = () => new Promise((resolve) => {
  new MutationObserver((_, observer) => {
    if (document.documentElement.dataset.state !== "ready") return;
    observer.disconnect();
    resolve(performance.now());
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
});
window.firstReady = nextReady();
"""
# Each step is a value new to the page. A task queued from a frame runs once that is painted.
_MOVE = """async (input) => {
  input.scrollIntoView({ block: "center" });
  const [start, step] = [input.valueAsNumber, Number(input.step) || 1];
  const direction = input.max && start + 9 * step > Number(input.max) ? -1 : 1;
  const times = [];
  for (let move = 1; move <= 9; move++) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    const [began, ready] = [performance.now(), nextReady()];
    input.valueAsNumber = start + direction * move * step;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    await ready;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - began);
  }
  return [input.labels[0].textContent.trim(), times];
}"""
_CONTROLS = "input[type=range]:visible, input[type=number]:visible"


def _write_stock(folder: Path) -> None:
    numpy = wheel(WHEELS[0])
    page = {"index.html": _STOCK_PAGE, "worker.js": _STOCK_WORKER.replace("WHEEL", numpy.name)}
    write_files(folder, read_files(pyodide_dir()) | {numpy.name: numpy.read_bytes()})
    write_files(folder, {name: text.encode() for name, text in page.items()})


def _cold_start(browser: Browser, url: str) -> tuple[float, list[str]]:
    """Milliseconds from navigation to ready with empty caches, and what was fetched on the way."""
    with browser.new_context() as context:
        fetched: list[str] = []
        context.on("request", lambda request: fetched.append(request.url))
        context.add_init_script(_WATCH_STATE)
        page = context.new_page()
        page.wait_for_timeout(1500)  # The browser is still busy opening its window.
        page.goto(url)
        return page.evaluate("firstReady"), [each for each in fetched if each.startswith(url)]


def _control_times(browser: Browser, url: str) -> Iterator[tuple[str, list[float]]]:
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.add_init_script(_WATCH_STATE)
        page = context.new_page()
        page.goto(url)
        page.evaluate("firstReady")
        page.evaluate("document.querySelectorAll('details:has(input)').forEach((d) => d.open = 1)")
        for control in page.locator(_CONTROLS).all():
            yield control.evaluate(_MOVE)


def rows() -> Iterator[tuple[str, str, str, bool]]:
    """What was measured, the result, the goal, and whether it was met."""
    with tempfile.TemporaryDirectory() as scratch, served(Path(scratch)) as url:
        build_site(Path(scratch, "lab"))
        _write_stock(Path(scratch, "stock"))
        with chromium() as browser:
            runs = [
                [_cold_start(browser, f"{url}{name}/") for name in ("lab", "stock")]
                for _ in range(STARTS)
            ]
            controls = list(_control_times(browser, f"{url}lab/"))
        paths = [Path(scratch, each.removeprefix(url)) for each in runs[0][0][1]]
        files = (path / "index.html" if path.is_dir() else path for path in paths)
        megabytes = sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) / 1e6
    ours, stock = (median(time for time, _ in side) / 1000 for side in zip(*runs, strict=True))
    start = f"{ours:.2f} s, {ours / stock:.0%} of stock Pyodide's {stock:.2f} s to import NumPy"
    yield "Cold start to ready", start, "at most 50%", ours <= stock / 2
    yield "Fetched until ready", f"{megabytes:.2f} MB gzipped", "at most 9 MB", megabytes <= 9
    for label, times in controls:
        measured = f"median {median(times):.0f} ms, slowest {max(times):.0f} ms"
        yield f"{label}: input to paint", measured, "50 ms", median(times) <= THREE_FRAMES_MS


if __name__ == "__main__":
    for what, measured, goal, met in rows():
        print(f"{what}: {measured} (goal {goal}: {'met' if met else 'missed'})")
