"""Write the lab as a static site that any file server can host.

The folder gets index.html, caliblab-offline.js and assets/. An earlier build there is replaced;
other files are kept.

example:
  caliblab build-site public
"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to write the site")


def run(arguments: argparse.Namespace) -> int:
    from caliblab.web.builder.site import build_site

    build_site(arguments.folder)
    print(f"Wrote the site to {arguments.folder}")
    return 0
