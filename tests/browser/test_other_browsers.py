"""The main path in Firefox and WebKit, driven by a page that frames the lab, so with no driver."""

import json
import os
import queue
import re
import shutil
import signal
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import caliblab as cl
from caliblab.web.page import page_style
from page_support import csv_of
from support import sample

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
WEBKIT = shutil.which("xvfb-run") and next(
    Path("/usr/lib").glob("*/webkit*gtk-*/MiniBrowser"), None
)
# A proxy that leads nowhere keeps Firefox's own traffic on this machine; loopback bypasses it.
PREFERENCES = """
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", 9);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", 9);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
"""
SCRIPT = """<iframe src="some/lab/" width="1366" height="768"></iframe><script type="module">
const page = () => frames[0].document;
const text = (selector) => page().querySelector(selector)?.textContent ?? "";
async function until(done) {
  do await new Promise((resolve) => setTimeout(resolve, 100));
  while (!done(page().documentElement?.dataset ?? {}));
}
async function ready() {
  await until(({ state }) => ["ready", "error"].includes(state));
  return text("#status-text") || text("#notice-text") || text("main");
}
function change(id, values, type) {
  const control = Object.assign(page().getElementById(id), values);
  control.dispatchEvent(new Event(type, { bubbles: true }));
  return ready();
}
function open() {
  const held = new DataTransfer();
  held.items.add(new File([CSV], "mine.csv"));
  return change("file", { files: held.files }, "change");
}
await ready();
const boosting = await change("set-model", { value: "Gradient boosting" }, "input");
await until((root) => "offline" in root);
await fetch("offline", { method: "POST", body: "null" });
const own = await open();
frames[0].location.reload();
await until(({ state }) => state === "loading");
await ready();
const again = await open();
page().querySelector("nav [data-view=measures]").click();
fetch("seen", { method: "POST", body: JSON.stringify([boosting, own, again, await ready()]) });
</script>"""


def firefox(profile):
    (profile / "user.js").write_text(PREFERENCES)
    return [FIREFOX, "--headless", "--profile", profile]


def webkit(_):
    return ["xvfb-run", "--auto-servernum", WEBKIT]


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(firefox, marks=pytest.mark.skipif(not FIREFOX, reason="needs Firefox")),
        pytest.param(webkit, marks=pytest.mark.skipif(not WEBKIT, reason="needs WebKitGTK, Xvfb")),
    ],
)
def test_the_lab_runs_and_then_runs_offline(command, built_site, tmp_path):
    seen, offline, root = queue.Queue(), threading.Event(), built_site.parent.parent
    y, p = sample(0, 2000, decimals=4)
    (root / "frame.html").write_text(SCRIPT.replace("CSV", json.dumps(csv_of("y,p", y, p))))

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not offline.is_set():
                super().do_GET()

        def end_headers(self):  # or the browser's own cache might stand in for the stored site
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

        def log_message(self, *_):
            pass

        def do_POST(self):
            offline.set()
            if texts := json.loads(self.rfile.read(int(self.headers["Content-Length"]))):
                seen.put(texts)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        words = [*command(tmp_path), f"http://127.0.0.1:{server.server_port}/frame.html"]
        environment = os.environ | {"HOME": str(tmp_path)}
        with subprocess.Popen(words, env=environment, start_new_session=True) as browser:
            try:
                boosting, own, again, measures = seen.get(timeout=180)
            finally:
                os.killpg(browser.pid, signal.SIGTERM)
                server.shutdown()
    assert "Gradient boosting: Well calibrated" in boosting
    for shown in (own, again):
        assert f"p: {cl.analyze(y, p).verdict.headline}" in shown
        assert f"{cl.brier_score(y, p):.4f}" in shown
    assert "Flag raw scores above" in measures


def test_the_styles_use_nothing_that_the_oldest_browsers_lack():
    assert re.findall(r"light-dark\(|:has\(|&|@layer|@scope|subgrid", page_style()) == []
