import gzip
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from caliblab.cli import main
from caliblab.web.builder import cache, downloads, site
from caliblab.web.builder.cache import read_files


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    folder.mkdir()
    monkeypatch.setattr(cache, "user_cache_path", lambda *_, **__: folder)
    return folder


@pytest.fixture
def redeploy(tmp_path, monkeypatch):
    """Build a small site whose script says `text` into `public`, and give its assets folder."""
    monkeypatch.setattr(site, "runtime_files", dict)
    monkeypatch.setattr(site, "notices", bytes)
    monkeypatch.setattr(site, "index_html", lambda assets: f"{assets}\n")
    monkeypatch.setattr(site, "site_dir", lambda: tmp_path / "site")
    public = tmp_path / "public"

    def build(text):
        cache.write_files(tmp_path / "site", {"main.js": text.encode(), "caliblab-offline.js": b""})
        site.build_site(public)
        return public / (public / "index.html").read_text().split()[0]

    return build


def test_the_site_is_an_index_and_one_folder_named_after_its_contents(built_site):
    (assets,) = (built_site / "assets").iterdir()
    assert sorted(path.name for path in built_site.iterdir()) == [
        "assets",
        "caliblab-offline.js",
        "index.html",
    ]
    assert assets.name == cache.digest(read_files(assets))
    assert f'"assets/{assets.name}/main.js"' in (built_site / "index.html").read_text("utf-8")


def test_the_first_visit_takes_at_most_eight_megabytes_gzipped(built_site):
    later = ("views.pack", "files.pack", "workbook.pack", "rest.pack", "licenses.txt")
    first = [
        data
        for name, data in read_files(built_site).items()
        if not name.endswith(later) and name.count("/") < 3  # Parquet's modules lie deeper.
    ]
    assert sum(len(gzip.compress(data, 6)) for data in first) <= 8e6


def test_the_notices_cover_what_is_redistributed(built_site):
    (path,) = built_site.glob("assets/*/licenses.txt")
    text = path.read_text("utf-8")
    wheels = [f"{pin.name} {pin.version}: " for pin in (*downloads.WHEELS, *downloads.SCRIPTS)]
    others = ["Mozilla Public License Version 2.0", "PYTHON SOFTWARE FOUNDATION", "CC BY 4.0"]
    assert [title for title in (*wheels, *others) if title not in text] == []


def test_a_redeploy_keeps_only_the_previous_build_beside_the_new_one(redeploy):
    first, second, third = map(redeploy, "123")
    assert sorted(third.parent.iterdir()) == sorted([second, third])
    assert not first.exists()
    assert (second / "main.js").read_text() == "2"


def test_a_rebuild_restores_a_lost_file(redeploy):
    (redeploy("1") / "main.js").unlink()
    assert (redeploy("1") / "main.js").read_text() == "1"


@pytest.mark.parametrize("name", ["notes.txt", ".hidden"])
def test_a_users_files_are_kept(redeploy, name):
    build = redeploy("1")
    mine = [build / name, build.parent / ("a" * 16) / name, build.parent.parent / name]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    redeploy("2"), redeploy("3")
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_a_users_index_is_refused_and_nothing_is_written(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["build-site", str(tmp_path)]) == 2
    assert "was not written by caliblab" in capsys.readouterr().err
    assert read_files(tmp_path) == {"index.html": b"mine"}


def test_missing_npm_says_what_to_install(empty_cache, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert main(["build-site", str(tmp_path / "public")]) == 2
    assert "install Node.js" in capsys.readouterr().err
    assert list(empty_cache.iterdir()) == []


def test_a_download_with_the_wrong_hash_is_not_kept(empty_cache, monkeypatch):
    monkeypatch.setattr(downloads, "run", lambda *_, cwd: (cwd / "numpy.whl").write_text("other"))
    with pytest.raises(OSError, match=f"must have the sha256 {downloads.WHEELS[0].sha256}"):
        downloads.wheel(downloads.WHEELS[0])
    assert list(empty_cache.iterdir()) == []


def test_a_failing_tool_is_quoted(tmp_path):
    with pytest.raises(OSError, match="could not fetch:\nno route"):
        downloads.run("fetch", sys.executable, "-c", "raise SystemExit('no route')", cwd=tmp_path)


def test_builds_that_race_share_one_complete_folder(empty_cache):
    both_drafting = Barrier(2, timeout=60)

    def fill(folder):
        (folder / "file").write_text("whole")
        both_drafting.wait()

    with ThreadPoolExecutor(2) as pool:
        folders = set(pool.map(lambda _: cache.cached("step", fill), range(2)))
    assert folders == set(empty_cache.iterdir())
    assert read_files(empty_cache) == {"step/file": b"whole"}


def test_the_cache_forgets_what_has_not_been_used_for_a_month(empty_cache):
    for name in ("unused", "used"):
        (empty_cache / name).mkdir()
        os.utime(empty_cache / name, (0, 0))
    for name in ("used", "new"):
        cache.cached(name, lambda folder: None)
    assert sorted(path.name for path in empty_cache.iterdir()) == ["new", "used"]
