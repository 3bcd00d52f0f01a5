import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

import caliblab as cl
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


def test_a_command_that_is_told_to_stop_leaves_no_partial_file(tmp_path):
    cl.save_calibrator(cl.PriorShift(source=0.5, target=0.1), tmp_path / "c.json")
    (tmp_path / "in.csv").write_text("p\n" + "0.25\n" * 3_000_000)
    words = [sys.executable, "-m", "caliblab", "apply", "c.json", "in.csv", "-o", "out.csv"]
    with subprocess.Popen(words, cwd=tmp_path) as process:
        while process.poll() is None and not any(f.stat().st_size for f in tmp_path.glob(".*")):
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.json", "in.csv"]
