"""One visit is enough, an update arrives whole, and a server may send the policy as a header."""

import json
import os
import re
import shutil
import threading
from functools import partial

import polars as pl
import pytest
from playwright.sync_api import expect

import caliblab as cl
from caliblab.web.builder.server import FileServer
from page_support import csv_of, download, open_view, pick, ready
from support import ROOT, sample

Y, P = sample(0, 600, decimals=3)


class Host:
    """A server of our own, to which each deploy brings a fresh folder."""

    def __init__(self, built_site, folder):
        self._built, self._site = built_site, folder / "lab"
        self._server = FileServer(folder)
        self.url = self._server.url + "lab/"
        self.redirects = redirects = {}

        class Handler(self._server.RequestHandlerClass.func):
            def send_head(self):
                if self.path not in redirects:
                    return super().send_head()
                self.send_response(302)
                self.send_header("Location", redirects[self.path])
                return self.end_headers()

        self._server.RequestHandlerClass = partial(Handler, directory=str(folder))
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def deploy(self, version):
        shutil.rmtree(self._site, ignore_errors=True)
        shutil.copytree(self._built, self._site)
        (built,), index = (self._site / "assets").iterdir(), self._site / "index.html"
        index.write_text(index.read_text("utf-8").replace(built.name, version * 16), "utf-8")
        os.utime(index, (1e9, 1e9))  # as deploys within a second, or reproducible ones, leave it
        return built.rename(built.with_name(version * 16))


@pytest.fixture
def host(built_site, tmp_path):
    hosted = Host(built_site, tmp_path)
    hosted.deploy("1")
    yield hosted
    hosted.stop()


@pytest.fixture
def visited(new_page, host):
    page = new_page(service_workers="allow")
    page.goto(host.url)
    expect(page.get_by_text("works with the network off")).to_be_visible()
    return page


def version(page):
    return page.locator("script").get_attribute("src").removeprefix("assets/")[0]


def stored(page):
    names = page.evaluate("caches.keys()")
    return {name.split("assets/")[1][0] for name in names if "assets/" in name}


def is_registered(page):
    return page.evaluate("navigator.serviceWorker.getRegistration().then(Boolean)")


def analyses_a_file(page):
    pick(page, "mine.csv", csv_of("y,p", Y, P))
    expect(page.locator("#source")).to_contain_text("mine.csv")
    assert f"{cl.brier_score(Y, P):.4f}" in download(page, "Report (HTML)").decode()


def test_after_one_visit_everything_works_with_the_network_off(visited, host, tmp_path):
    host.stop()
    analyses_a_file(visited)
    page = visited.context.new_page()
    page.goto(f"{host.url}#v=1&bins=7")
    ready(page)
    pl.DataFrame({"y": Y, "p": P}).write_parquet(tmp_path / "mine.parquet")
    page.get_by_label("Predictions file").set_input_files(tmp_path / "mine.parquet")
    expect(page.locator("#source")).to_contain_text("mine.parquet")
    assert json.loads(download(page, "Results (JSON)"))["settings"]["bins"] == 7
    open_view(page, "Measures")
    expect(page.locator("#measures")).to_contain_text("Flag raw scores")


def test_a_tab_outlives_deploys_and_unused_builds_are_forgotten(visited, host):
    other = visited.context.new_page()
    for number in "234":
        host.deploy(number)
        for _ in range(20):  # A build that is slow to arrive is shown at a later visit.
            other.goto(host.url)
            if version(other) == number:
                break
        assert version(other) == number
    ready(other)
    assert stored(other) == {"1", "3", "4"}
    analyses_a_file(visited)


def test_half_an_update_is_no_update(visited, host):
    (host.deploy("2") / "workbook.pack").unlink()
    visited.reload()
    ready(visited)
    assert version(visited) == "1"
    analyses_a_file(visited)


def test_another_site_at_the_address_takes_over(visited, host):
    (host.deploy("2").parent.parent / "index.html").write_text("<link rel=icon href=data:,>Other")
    visited.reload()
    expect(visited.locator("body")).to_have_text("Other")
    assert not is_registered(visited)
    assert not visited.evaluate("url => caches.has(url)", host.url)


@pytest.mark.parametrize(("old", "new"), [("", "index.html"), ("index.html", "")])
def test_a_host_may_send_either_address_to_the_other(new_page, host, old, new):
    host.redirects[f"/lab/{old}"] = f"/lab/{new}"
    page = new_page(service_workers="allow")
    page.goto(host.url + old)
    expect(page.get_by_text("works with the network off")).to_be_visible()
    for _ in "on", "off":
        page = page.context.new_page()
        page.goto(host.url + old)
        ready(page)
        host.stop()


@pytest.mark.parametrize("moved", [False, True])
def test_a_lab_that_is_gone_is_not_served_from_the_store(visited, host, problems, moved):
    site = host.deploy("2").parent.parent
    site.rename(site.with_name("new"))
    if moved:
        host.redirects |= {"/lab/": "/new/", "/lab/index.html": "/new/"}
    response = visited.reload()
    assert (response.status, visited.url.endswith("/new/")) == (
        (200, True) if moved else (404, False)
    )
    assert not visited.evaluate("url => caches.has(url)", host.url)
    visited.context.close()  # so that no late request fails after the list is cleared
    problems.clear()


def test_without_a_stored_copy_a_lost_part_is_named_and_the_page_lives(new_page, host, problems):
    page = new_page()
    page.goto(host.url)
    ready(page)
    host.deploy("2")
    pick(page, "mine.csv", csv_of("y,p", Y, P))
    expect(page.locator("#notice")).to_contain_text("reload the page")
    ready(page)
    page.context.close()  # so that no late request fails after the list is cleared
    problems.clear()


def under_policy(new_page, site_url, policy):
    page = new_page()

    def add_header(route):
        response = route.fetch()
        route.fulfill(
            response=response, headers=response.headers | {"content-security-policy": policy}
        )

    page.route(site_url, add_header)
    page.goto(site_url)
    return page


def test_the_manuals_policy_header_blocks_nothing(new_page, site_url):
    manual = (ROOT / "docs" / "hosting.md").read_text("utf-8")
    page = under_policy(new_page, site_url, re.search("Content-Security-Policy: (.*)", manual)[1])
    ready(page)
    analyses_a_file(page)


@pytest.mark.parametrize(
    ("policy", "words"),
    [("script-src 'none'", "need scripts"), ("script-src 'self' blob:", "could not start")],
)
def test_a_policy_that_blocks_the_lab_is_noticed(new_page, site_url, problems, policy, words):
    expect(under_policy(new_page, site_url, policy).get_by_text(words)).to_be_visible()
    problems.clear()
