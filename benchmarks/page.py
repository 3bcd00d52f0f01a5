"""Time the page in Chromium: its cold start beside stock Pyodide's, its weight, its controls."""

import gzip
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import polars as pl
from playwright.sync_api import Browser, Page

from benchmarks.browser import chromium, served
from benchmarks.harness import sample
from caliblab.web.builder.cache import read_files, write_files
from caliblab.web.builder.downloads import WHEELS, pyodide_dir, wheel
from caliblab.web.builder.site import build_site

STARTS = 5
THREE_FRAMES_MS = 3 * 1000 / 60

_Times = dict[str, list[float]]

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
  const direction = input.max && start + 15 * step > Number(input.max) ? -1 : 1;
  const times = [];
  for (let move = 1; move <= 15; move++) {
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
_CONTROLS = "input[type=range], input[type=number]"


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
        return page.evaluate("firstReady"), [each for each in fetched if each.startswith("http")]


def _settle(page: Page) -> None:
    page.wait_for_timeout(1500)
    page.locator("main").get_by_text("computing").first.wait_for(state="detached")


def _control_times(page: Page) -> dict[str, list[float]]:
    _settle(page)
    return dict(control.evaluate(_MOVE) for control in page.locator(_CONTROLS).all())


def _use(browser: Browser, url: str, file: Path) -> tuple[_Times, float, _Times]:
    """The controls' times on Adult, the seconds to open the file, and their times on it."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.add_init_script(_WATCH_STATE)
        page = context.new_page()
        page.goto(url)
        page.evaluate("firstReady")
        on_adult = _control_times(page)
        page.goto("about:blank")
        page.goto(url)
        page.evaluate("firstReady")
        _settle(page)
        start = time.perf_counter()
        page.get_by_label("Predictions file").set_input_files(file)
        page.locator("#source .card").wait_for(timeout=300_000)
        return on_adult, time.perf_counter() - start, _control_times(page)


def rows() -> Iterator[tuple[str, str, str, bool]]:
    """What was measured, the result, the goal, and whether it was met."""
    with tempfile.TemporaryDirectory() as scratch, served(Path(scratch)) as url:
        build_site(Path(scratch, "lab"))
        _write_stock(Path(scratch, "stock"))
        data, file = sample(1_000_000, "full", seed=int(time.time())), Path(scratch, "large.csv")
        pl.DataFrame({"y": data.y, "p": data.p}).write_csv(file)
        with chromium() as browser:
            runs = [
                [_cold_start(browser, url + name) for name in ("lab/", "lab/#bins=11", "stock/")]
                for _ in range(STARTS)
            ]
            on_adult, opening, on_file = _use(browser, f"{url}lab/", file)
        paths = [Path(scratch, each.removeprefix(url)) for each in runs[0][0][1]]
        files = (path / "index.html" if path.is_dir() else path for path in paths)
        megabytes = sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) / 1e6
    ours, linked, stock = (
        median(took for took, _ in side) / 1000 for side in zip(*runs, strict=True)
    )
    start = f"{ours:.2f} s, {ours / stock:.0%} of stock Pyodide's {stock:.2f} s to import NumPy"
    yield "Cold start to ready", start, "at most 50%", ours <= stock / 2
    start = f"{linked:.2f} s, {linked / stock:.0%} of it"
    yield "Cold start to a view other than the built-in one", start, "none", True
    yield "Fetched until ready", f"{megabytes:.2f} MB gzipped", "at most 9 MB", megabytes <= 9
    yield "Opening a million distinct scores", f"{opening:.1f} s", "none", True
    for label, times in on_adult.items():
        measured = f"median {median(times):.0f} ms, slowest {max(times):.0f} ms"
        yield f"{label}: input to paint", measured, "50 ms", median(times) <= THREE_FRAMES_MS
        slowdown = median(on_file[label]) / median(times)
        yield "… on the million", f"{slowdown:.1f} times as long", "2 times", slowdown <= 2
