"""A served folder and a Chromium to open it with, for the page's benchmark and its tests."""

import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, BrowserContext, sync_playwright

from caliblab.web.builder.server import FileServer


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """The folder's address, for as long as the context lasts."""
    with FileServer(folder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


def _chromium_path() -> str | None:
    """The Chromium on PATH, or else None for one that Playwright installs."""
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if path is None:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return path


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=_chromium_path()) as opened,
    ):
        yield opened


@contextmanager
def visitor() -> Iterator[BrowserContext]:
    """A new profile with its caches on disk, as a reader's has; a plain context has none there."""
    with tempfile.TemporaryDirectory() as profile, sync_playwright() as playwright:
        launch = playwright.chromium.launch_persistent_context
        with launch(profile, executable_path=_chromium_path()) as context:
            yield context
