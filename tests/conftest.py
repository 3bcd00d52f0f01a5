import io

import pytest

from caliblab.cli import main
from caliblab.io.reader import Choices, open_table, read_predictions


@pytest.fixture
def read():
    """Read text or bytes as the page would, under the given choices."""

    def reading(content, **choices):
        data = content.encode() if isinstance(content, str) else content
        return read_predictions(open_table(io.BytesIO(data), "file"), Choices(**choices))

    return reading


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def built_site(tmp_path_factory):
    """The site, built once, in a sub-folder of an otherwise empty folder."""
    from caliblab.web.builder.site import build_site

    folder = tmp_path_factory.mktemp("www") / "some" / "lab"
    build_site(folder)
    return folder
