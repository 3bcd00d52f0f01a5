"""Time the page in Chromium: its first answer beside stock Pyodide, its weight, its controls."""

import gzip
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from playwright.sync_api import Browser, BrowserContext, Page

from benchmarks.browser import chromium, served, visitor
from benchmarks.harness import sample
from caliblab.web.builder.cache import read_files, write_files
from caliblab.web.builder.downloads import WHEELS, pyodide_dir, wheel
from caliblab.web.builder.site import build_site
from caliblab.web.examples import DEFAULT_EXAMPLE, EXAMPLES

STARTS = 5
THREE_FRAMES_MS = 3 * 1000 / 60
LONGEST_WAIT_MS = 100

Row = tuple[str, str, str, bool]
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
# A task that is queued from a frame runs once that frame is painted.
_WATCH = """
window.nextReady = () => new Promise((resolve) => {
  new MutationObserver((_, observer) => {
    if (document.documentElement.dataset.state !== "ready") return;
    observer.disconnect();
    resolve(performance.now());
  }).observe(document, { subtree: true, attributeFilter: ["data-state"] });
});
window.timed = async (act) => {
  const [began, ready] = [performance.now(), nextReady()];
  act();
  await ready;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - began;
};
window.set = (input, value) => {
  input.value = value;
  input.dispatchEvent(new Event("input", { bubbles: true }));
};
window.firstReady = nextReady();
// The page is readable at once, so the reader changes a control while Python is still on its way.
addEventListener("DOMContentLoaded", () => {
  const bins = document.getElementById("set-bins");
  if (bins) set(bins, 11);
});
"""
# Each value is new to the page. The pauses run from those of a drag to those of a hesitant hand.
_MOVE = """async (input) => {
  input.scrollIntoView({ block: "center" });
  const [start, step] = [Number(input.value), Number(input.step) || 1];
  const times = [];
  for (let move = 1; move <= 20; move++) {
    const value = Number((start + move * step).toPrecision(6));
    times.push(await timed(() => set(input, value)));
    await new Promise((resolve) => setTimeout(resolve, [0, 30, 100, 200][move % 4]));
  }
  set(input, start);
  return [input.labels[0].textContent.trim(), times];
}"""
# A control that is moved during a step of idle work waits until that step ends.
_WATCH_STEPS = """
window.steps = [];
const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (request) {
  const began = performance.now();
  window.idle = false;
  this.addEventListener("message", function answered({ data }) {
    if (data.type !== "reply") return;
    this.removeEventListener("message", answered);
    if (request.type === "step") steps.push(performance.now() - began);
    window.idle = !data.reply.waiting;
  });
  post.call(this, request);
};
"""
_CONTROLS = "input[type=range], .field > input[inputmode=decimal]"


class _Start(NamedTuple):
    seconds: float
    fetched: list[str]


def _write_stock(folder: Path) -> None:
    numpy = wheel(WHEELS[0])
    page = {"index.html": _STOCK_PAGE, "worker.js": _STOCK_WORKER.replace("WHEEL", numpy.name)}
    write_files(folder, read_files(pyodide_dir()) | {numpy.name: numpy.read_bytes()})
    write_files(folder, {name: text.encode() for name, text in page.items()})


def _start(context: BrowserContext, url: str) -> _Start:
    """From navigation to the answer, in a new tab, and what was fetched on the way."""
    fetched: list[str] = []
    with context.new_page() as page:
        page.on("request", lambda request: fetched.append(request.url))
        page.add_init_script(_WATCH)
        page.wait_for_timeout(1000)  # The browser is still busy opening its window.
        page.goto(url)
        seconds = page.evaluate("firstReady") / 1000
        start = _Start(seconds, [each for each in fetched if each.startswith("http")])
        if page.locator("main").count():
            assert page.locator("[data-figure=reliability-raw]").get_by_text("0.09091").count()
            page.wait_for_selector("html[data-offline]")
        return start


def _starts(url: str) -> list[_Start]:
    """Our first three visits in one new profile, and stock Pyodide's first in another."""
    with visitor() as context:
        ours = [_start(context, f"{url}lab/") for _ in range(3)]
    with visitor() as context:
        return [*ours, _start(context, f"{url}stock/")]


def _walk(page: Page) -> tuple[_Times, dict[str, float]]:
    """Without a pause, each control's times in the first view that has it, and each view's time."""
    moves: _Times = {}
    openings = {}
    for title in page.locator("nav a").all_inner_texts():
        if title != "Overview":
            link = page.locator("nav").get_by_role("link", name=title)
            openings[title] = link.evaluate("link => timed(() => link.click())")
        for control in page.locator(_CONTROLS).all():
            if control.evaluate("input => input.labels[0].textContent.trim()") not in moves:
                moves.update([control.evaluate(_MOVE)])
    return moves, openings


def _use(browser: Browser, url: str, file: Path) -> Iterator[Row]:
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.add_init_script(_WATCH)
        context.set_default_timeout(300_000)
        page = context.new_page()
        page.goto(url)
        page.evaluate("firstReady")
        on_adult, openings = _walk(page)
        start = time.perf_counter()
        page.get_by_label("Predictions file").set_input_files(file)
        page.locator("[data-state=ready] #source .card").wait_for()
        opening = time.perf_counter() - start
        on_file, _ = _walk(page)
    slowest = max(openings, key=lambda title: openings[title])
    measured = f"{openings[slowest]:.0f} ms ({slowest})"
    yield "Slowest view to open, on Adult", measured, "500 ms", openings[slowest] <= 500
    yield "Opening a million distinct scores", f"{opening:.1f} s", "none", True
    for label, times in on_adult.items():
        adult, million = np.percentile([times, on_file[label]], 95, axis=1)
        measured = f"{adult:.0f} ms on Adult, {million:.0f} ms on the million"
        met = max(adult, million) <= THREE_FRAMES_MS
        yield f"{label}: input to paint, 95th centile", measured, "50 ms", met


def _longest_steps(browser: Browser, url: str) -> dict[str, float]:
    """In each view of each example, the longest step of idle work."""
    longest = {}
    with browser.new_context(service_workers="block") as context:
        context.add_init_script(_WATCH_STEPS)
        page = context.new_page()
        page.goto(url)
        for example in EXAMPLES:
            if example != DEFAULT_EXAMPLE:
                page.get_by_label("Data", exact=True).select_option(example)
            page.wait_for_selector("html[data-state=ready]")
            for title in page.locator("nav a").all_inner_texts():
                page.locator("nav").get_by_role("link", name=title).click()
                page.wait_for_selector("html[data-state=ready]")
                page.wait_for_function("() => idle")
                longest[f"{example}, {title}"] = page.evaluate("Math.max(0, ...steps.splice(0))")
    return longest


def _idle_work(browser: Browser, url: str) -> Row:
    runs = [_longest_steps(browser, url) for _ in range(3)]
    steps = {place: float(np.median([run[place] for run in runs])) for place in runs[0]}
    worst = sorted(steps, key=lambda place: -steps[place])[:3]
    measured = "; ".join(f"{steps[place]:.0f} ms ({place})" for place in worst)
    met = steps[worst[0]] <= LONGEST_WAIT_MS
    return "Longest steps of idle work", measured, f"{LONGEST_WAIT_MS} ms", met


def rows() -> Iterator[Row]:
    """What was measured, the result, the goal, and whether it was met."""
    with tempfile.TemporaryDirectory() as scratch, served(Path(scratch)) as url:
        build_site(Path(scratch, "lab"))
        _write_stock(Path(scratch, "stock"))
        starts = [_starts(url) for _ in range(STARTS)]
        cold, again, third, stock = np.median([[one.seconds for one in run] for run in starts], 0)
        measured = f"{cold:.2f} s; stock Pyodide with NumPy {stock:.2f} s: {stock / cold:.1f}x"
        yield "Cold start to the answer to a changed control", measured, "2x", stock / cold >= 2
        for visit, seconds in ("second", again), ("third", third):
            measured = f"{seconds:.2f} s: {stock / seconds:.1f}x"
            yield f"The same on the {visit} visit", measured, "3x", stock / seconds >= 3
        paths = [Path(scratch, each.removeprefix(url)) for each in starts[0][0].fetched]
        files = {path / "index.html" if path.is_dir() else path for path in paths}
        megabytes = sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) / 1e6
        yield "Fetched before that answer", f"{megabytes:.2f} MB gzipped", "8 MB", megabytes <= 8
        data, file = sample(1_000_000, "full", seed=int(time.time())), Path(scratch, "large.csv")
        pl.DataFrame({"y": data.y, "p": data.p}).write_csv(file)
        with chromium() as browser:
            yield _idle_work(browser, f"{url}lab/")
            yield from _use(browser, f"{url}lab/", file)
