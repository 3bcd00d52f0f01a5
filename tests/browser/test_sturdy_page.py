"""Failures, races and the keyboard."""

import pytest
from playwright.sync_api import expect

import caliblab as cl
from page_support import (
    cancel_a_slow_file,
    csv_of,
    number,
    pick,
    ready,
    settled,
    table_rows,
)
from support import sample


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
