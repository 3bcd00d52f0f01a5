"""The page in Firefox, driven by a script in a page that frames it, so no driver is needed."""

import json
import queue
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import caliblab as cl
from page_support import csv_of
from support import sample

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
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
async function ready() {
  do await new Promise((resolve) => setTimeout(resolve, 100));
  while (!["ready", "error"].includes(page().documentElement?.dataset.state));
  return text("#status-text") || text("#verdict") + text("#panel-score-table");
}
function change(id, values, type) {
  const control = Object.assign(page().getElementById(id), values);
  control.dispatchEvent(new Event(type, { bubbles: true }));
  return ready();
}
await ready();
const boosting = await change("set-model", { value: "Gradient boosting" }, "input");
const held = new DataTransfer();
held.items.add(new File([CSV], "mine.csv"));
const own = await change("file", { files: held.files }, "change");
fetch("seen", { method: "POST", body: JSON.stringify([boosting, own]) });
</script>"""


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not on PATH")
def test_the_lab_runs_in_firefox(built_site, tmp_path):
    seen, root = queue.Queue(), built_site.parent.parent
    y, p = sample(0, 2000, decimals=4)
    (root / "firefox.html").write_text(SCRIPT.replace("CSV", json.dumps(csv_of("y,p", y, p))))
    # A proxy that leads nowhere keeps Firefox's own traffic on this machine; loopback bypasses it.
    (tmp_path / "user.js").write_text(PREFERENCES)

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            seen.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/firefox.html"
        with subprocess.Popen([FIREFOX, "--headless", "--profile", tmp_path, address]) as firefox:
            try:
                boosting, own = seen.get(timeout=180)
            finally:
                firefox.terminate()
                server.shutdown()
    assert "Gradient boosting: Well calibrated" in boosting
    assert f"p: {cl.analyze(y, p).verdict.headline}" in own
    assert f"{cl.brier_score(y, p):.4f}" in own
