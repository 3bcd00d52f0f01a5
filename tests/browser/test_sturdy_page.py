"""Failures, races and accessibility."""

import numpy as np
import pytest
from playwright.sync_api import expect

import caliblab as cl
from multiclass_support import matrix_sample
from page_support import (
    cancel_a_slow_file,
    csv_of,
    number,
    open_view,
    pick,
    ready,
    settled,
    table_rows,
)
from support import ROOT, sample


def state(page):
    return expect(page.locator("html"))


@pytest.mark.parametrize("name", ["worker.js", "start.pack", "pyodide.asm.wasm", "adult.json"])
def test_a_failed_start_offers_a_retry_and_keeps_changes(new_page, site_url, problems, name):
    page = new_page()
    page.context.route(f"**/{name}", lambda route: route.fulfill(status=404))
    page.goto(site_url)
    page.get_by_label("Model", exact=True).select_option("Random forest")
    state(page).to_have_attribute("data-state", "error")
    state(page).to_have_attribute("data-stale", "")
    expect(page.locator("#status")).to_contain_text("Python could not start")
    page.context.unroute(f"**/{name}")
    problems.clear()
    page.get_by_role("button", name="Retry").click()
    ready(page)
    expect(page.locator("#verdict")).to_contain_text("Random forest")


def test_missing_scripts_offer_a_retry(new_page, site_url, problems):
    page = new_page()
    page.context.route("**/main.js", lambda route: route.fulfill(status=404))
    page.goto(site_url)
    state(page).to_have_attribute("data-state", "error")
    page.context.unroute("**/main.js")
    problems.clear()
    page.get_by_role("button", name="Retry").click()
    ready(page)


def test_a_dead_worker_is_replaced_with_the_file_and_settings(lab):
    y, p = sample(0, 500, decimals=3)
    pick(lab, "mine.csv", csv_of("y,p_a,p_b", y, p, p / 2))
    expect(lab.locator("#source")).to_contain_text("mine.csv")
    lab.get_by_label("Model", exact=True).select_option("p_b")
    settled(lab)
    lab.clock.install()
    lab.workers[0].evaluate("() => { setTimeout(close); }")
    while lab.workers:
        lab.wait_for_timeout(50)
    lab.get_by_label("Bins", exact=True).fill("4")
    lab.clock.fast_forward(31_000)
    state(lab).to_have_attribute("data-state", "error")
    state(lab).to_have_attribute("data-stale", "")
    lab.get_by_role("button", name="Retry").click()
    ready(lab)
    shown = number(table_rows(lab, "Scores")["ECE"][0])
    assert shown == pytest.approx(cl.ece(y, p / 2, bins=4), abs=0.000051)


def test_a_second_file_wins_and_cancel_goes_back(lab):
    pick(lab, "first.csv", csv_of("y,p", *sample(1, 200_000)))
    pick(lab, "second.csv", csv_of("y,p", *sample(2, 300)))
    ready(lab)
    expect(lab.locator("#source")).to_contain_text("second.csv")
    before = table_rows(lab, "Scores")
    cancel_a_slow_file(lab)
    ready(lab)
    expect(lab.locator("#source")).to_contain_text("second.csv")
    assert table_rows(lab, "Scores") == before


def test_a_thousand_quick_changes_end_on_the_last(lab):
    lab.get_by_text("Bin table").click()
    lab.get_by_label("Bins", exact=True).focus()
    lab.evaluate(
        """async () => {
            const slider = document.activeElement;
            for (let change = 1; change <= 1000; change++) {
                slider.value = 2 + (change * 7) % 45;
                slider.dispatchEvent(new Event("input", {bubbles: true}));
                if (document.documentElement.dataset.state === "ready") throw new Error("stale");
                await new Promise((resolve) => setTimeout(resolve, 1));
            }
        }"""
    )
    ready(lab)
    expect(lab.get_by_label("Bins", exact=True)).to_be_focused()
    rows = lab.locator('table[aria-label="Reliability table"] tbody tr', has_text="Raw")
    expect(rows).to_have_count(27)
    expect(rows.first).to_be_visible()


def test_dots_answer_to_the_keyboard(lab):
    settled(lab)
    lab.locator("[data-figure=reliability-raw] [tabindex='0']").focus()
    expect(lab.locator("#tip")).to_contain_text("Bin [0, 0.1]")
    lab.keyboard.press("ArrowRight")
    expect(lab.locator("#tip")).to_contain_text("Bin (0.1, 0.2]")
    for _ in ("its download button", "the next diagram"):
        lab.keyboard.press("Tab")
    expect(lab.locator("[data-figure=reliability-temperature] [tabindex='0']")).to_be_focused()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 375)])
def test_axe_finds_nothing_and_nothing_scrolls_sideways(open_lab, scheme, width):
    page = open_lab(color_scheme=scheme, viewport={"width": width, "height": 768})
    page.evaluate((ROOT / "node_modules" / "axe-core" / "axe.min.js").read_text())

    def check_every_view():
        for title in page.locator("nav a").all_inner_texts():
            open_view(page, title)
            check()

    def check():
        page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        expect(page.locator("details > .panel:empty")).to_have_count(0)
        settled(page)
        expect(page.get_by_text("could not be worked out")).to_have_count(0)
        found = page.evaluate("axe.run()")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    check_every_view()
    y, p = sample(3, 900, decimals=3)
    days = np.datetime64("2024-01-01") + np.arange(900)
    groups = ["north", "south", "east"] * 300
    pick(page, "grouped.csv", csv_of("y,p,group,date", y, p, groups, days))
    expect(page.locator("#source")).to_contain_text("grouped.csv")
    page.get_by_text("Change how the file is read").click()
    page.get_by_label("Role of group", exact=True).select_option("Group")
    page.get_by_label("Role of date", exact=True).select_option("Time")
    page.get_by_role("button", name="Analyse", exact=True).click()
    expect(page.get_by_role("navigation")).to_contain_text("Time")
    check_every_view()
    labels, matrix = matrix_sample(0, rows=600, classes=3)
    pick(page, "many.csv", csv_of("label,a,b,c", np.array(["a", "b", "c"])[labels], *matrix.T))
    expect(page.locator("#source")).to_contain_text("many.csv")
    check_every_view()
    page.get_by_role("button", name="Open your predictions").click()
    check()
    pick(page, "bad.csv", "y,p\n1,0.2\n0,7\n")
    expect(page.locator("#refusal")).to_contain_text("bad.csv")
    check()
