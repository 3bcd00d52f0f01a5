import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from caliblab.io.saving.output import atomic_output


def write(path, inputs=(), then=lambda: None):
    with atomic_output(path, inputs) as stream:
        stream.write(b"new")
        then()


def write_in_a_process(path, inputs=(), **streams):
    code = (
        "from caliblab.io.saving.output import atomic_output\n"
        f"with atomic_output({path!r}, {inputs!r}) as stream: stream.write(b'new')"
    )
    return subprocess.run([sys.executable, "-c", code], stderr=subprocess.PIPE, **streams)


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("old")
    return path


def test_a_new_file_has_the_usual_permissions(old):
    write(new := old.with_name("n" * 250))
    assert (new.read_text(), new.stat().st_mode) == ("new", old.stat().st_mode)


def test_a_replaced_file_keeps_its_permissions_and_its_links(old):
    old.chmod(0o640)
    (link := old.with_name("link")).symlink_to(old)
    write(link)
    assert link.is_symlink()
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", 0o640)


def test_a_failure_leaves_things_as_they_were(old):
    with pytest.raises(ZeroDivisionError):
        write(old, then=lambda: 1 / 0)
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_refused_under_any_name(old, link):
    link(other := old.with_name("other"), old)
    with pytest.raises(ValueError, match="must not be one of the inputs"):
        write(other, [old.with_name("absent"), old])
    assert old.read_text() == "old"


def test_an_input_is_refused_behind_a_redirection(old):
    with old.open() as stdin, old.open("a") as stdout:
        assert b"the inputs" in write_in_a_process(str(old), ["-"], stdin=stdin).stderr
        assert b"the inputs" in write_in_a_process("-", [str(old)], stdout=stdout).stderr
    assert old.read_text() == "old"


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_is_written_through(old, name):
    with old.open("a") as stdout:
        write_in_a_process(name, stdout=stdout)
    assert old.read_text() == "oldnew"


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe)
    assert os.read(reader, 9) == b"new"
    os.close(reader)


@pytest.mark.parametrize(("name", "reason"), [("absent/x", "No such"), ("", "Is a directory")])
def test_errors_name_the_users_path(tmp_path, name, reason):
    with pytest.raises(OSError, match=f"cannot write '{tmp_path / name}': {reason}"):
        write(tmp_path / name)
