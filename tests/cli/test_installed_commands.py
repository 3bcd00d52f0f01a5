"""`serve` and `build-site`, from a wheel and away from the checkout."""

import os
import socket
import subprocess
import sys
import zipfile
from http.client import HTTPConnection

import pytest

from caliblab.cli import main
from caliblab.web.builder.cache import read_files
from support import ROOT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Start the command from a wheel, built from a source archive and unpacked."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "packages")

    def start(*words):
        return subprocess.Popen(
            [sys.executable, *map(str, words)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(folder / "packages")},
            stdout=subprocess.PIPE,
            text=True,
        )

    where = start("-c", "from caliblab.web.resources import site_dir; print(site_dir())")
    assert where.communicate()[0].startswith(str(folder.resolve()))
    return start


def test_a_wheel_builds_the_same_site_as_the_checkout(installed, built_site, tmp_path):
    command = installed("-m", "caliblab", "build-site", tmp_path)
    assert str(tmp_path) in command.communicate()[0]
    assert read_files(tmp_path).keys() == read_files(built_site).keys()


def test_a_wheel_serves_the_lab_on_loopback(installed):
    with installed("-m", "caliblab", "serve", "--port", 0, "--no-browser") as command:
        try:
            address = command.stdout.readline().split("/")[2]
            assert address.startswith("127.0.0.1:")
            connection = HTTPConnection(address)
            connection.request("GET", "/")
            assert b"Naive Bayes" in connection.getresponse().read()
            connection.close()
        finally:
            command.terminate()


def test_a_port_in_use_is_refused_with_advice(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1]), "--no-browser"]) == 2
    assert "choose another with --port" in capsys.readouterr().err


def test_a_port_out_of_range_is_refused(capsys):
    assert main(["serve", "--port", "70000"]) == 2
    assert "from 0 to 65535, got 70000" in capsys.readouterr().err
