"""The examples of the manual run, in order, page by page."""

import os
import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from unittest.mock import patch

import pytest

from caliblab.cli import build_parser
from caliblab.measures.catalogue import MEASURES
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(python|sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def _forget_registered_measures():
    with patch.dict(MEASURES):
        yield


def blocks(page):
    return FENCE.findall(page.read_text("utf-8"))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(kind != "sh" for kind, _ in blocks(page))],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    """Python blocks share their names. In a console block, output follows each `$` line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for kind, text in blocks(page):
        if kind == "python":
            exec(compile(text, page.name, "exec"), names)
        elif kind == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
                assert done.returncode == 0, done.stderr
                for part in shown.split("…\n"):
                    assert part in done.stdout


def test_commands_in_the_manual_parse():
    lines = [
        line
        for page in PAGES
        for kind, text in blocks(page)
        if kind == "sh"
        for line in text.replace("\\\n", " ").splitlines()
        if line.startswith("caliblab ")
    ]
    assert lines
    for line in lines:
        words = shlex.split(line, comments=True)[1:]
        assert build_parser().parse_args(list(takewhile(lambda w: w[0] not in "|<>", words))).run


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
