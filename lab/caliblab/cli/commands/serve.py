"""Open the lab in a browser, served to this machine only.

The first run fetches the browser's Python with npm and pip, and keeps it in your cache folder.

example:
  caliblab serve --port 8080 --no-browser
"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", metavar="N", type=int, default=8765, help="default 8765; 0 picks a free one"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> int:
    import signal
    import tempfile
    import threading
    import webbrowser

    from caliblab.web.builder.server import FileServer
    from caliblab.web.builder.site import build_site

    if not 0 <= arguments.port <= 65535:
        raise ValueError(f"the port must be from 0 to 65535, got {arguments.port}")
    with tempfile.TemporaryDirectory(prefix="caliblab-") as folder:
        try:
            server = FileServer(Path(folder), arguments.port)
        except OSError as error:
            raise OSError(
                f"cannot use port {arguments.port} ({error.strerror}): choose another with --port"
            ) from error
        with server:
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # So the folder is removed.
            build_site(Path(folder))
            print(f"The lab is at {server.url} (Ctrl+C stops it)", flush=True)
            if not arguments.no_browser:
                # A browser in the terminal would not return until it had been served.
                threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
            server.serve_forever()
    return 0
