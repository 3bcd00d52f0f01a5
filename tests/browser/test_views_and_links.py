"""Views, the links that name them, and messages that end with their cause."""

import json
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from page_support import csv_of, download, open_view, pick, ready, settled, table_rows
from support import sample


def current(page):
    return expect(page.locator("nav [aria-current]"))


def test_the_overview_is_short_and_no_table_is_cut_off(open_lab):
    page = open_lab(viewport={"width": 1280, "height": 768})
    settled(page)
    page.evaluate("document.body.style.fontFamily = 'DejaVu Sans, Verdana'")  # the widest in use
    assert page.evaluate("document.documentElement.scrollHeight") <= 3000
    cut_off = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator(".frame:visible").evaluate_all(cut_off) == 0


def test_a_view_is_in_the_link_and_in_the_history(lab):
    lab.get_by_label("Bins", exact=True).fill("7")
    open_view(lab, "Ambiguity")
    expect(lab.locator("#verdict")).to_have_count(0)
    lab.wait_for_url("**/#v=1&bins=7&view=ambiguity")
    lab.reload()
    current(lab).to_have_text("Ambiguity")
    lab.go_back()
    current(lab).to_have_text("Overview")
    expect(lab.get_by_label("Bins", exact=True)).to_have_value("7")


def test_a_link_to_a_view_takes_the_settings_to_a_new_tab(lab):
    lab.get_by_label("Model", exact=True).select_option("Random forest")
    ready(lab)
    with lab.context.expect_page() as opened:
        lab.get_by_role("navigation").get_by_role("link", name="Measures").click(button="middle")
    current(opened.value).to_have_text("Measures")
    expect(opened.value.get_by_label("Model", exact=True)).to_have_value("Random forest")
    expect(opened.value.locator("#notice-text")).to_be_empty()


@pytest.mark.parametrize(("anchor", "title"), [("decision", "Overview"), ("limitations", "Method")])
def test_a_bare_anchor_opens_its_view(open_lab, anchor, title):
    page = open_lab(anchor)
    current(page).to_have_text(title)
    expect(page.locator("#notice-text")).to_be_empty()


def test_a_link_that_is_copied_while_loading_holds_the_changes(while_loading, site_url):
    with while_loading(permissions=["clipboard-read", "clipboard-write"]) as page:
        page.get_by_label("False-negative cost").fill("20")
        page.get_by_role("button", name="Copy link").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()") == f"{site_url}#v=1&cost_fn=20"
    expect(page.locator("#decision .lead")).to_contain_text("a miss 20")


def test_messages_are_plain_and_end_with_their_cause(open_lab):
    page = open_lab("v=1&bins=-3")
    expect(page.locator("#notice")).to_contain_text("Part of this link was left out")
    cost, problem = page.get_by_label("False-negative cost"), page.locator("#cost_fn-problem")
    cost.clear()
    expect(problem).to_have_text("This must be a number. Results still use 5.")
    expect(page.locator("#notice-text")).to_be_empty()
    cost.fill("5,000")
    expect(problem).to_contain_text("5000 or 5.000")
    cost.fill("2,5")
    expect(page.locator("#decision .lead")).to_contain_text("a miss 2.5")
    expect(problem).to_be_empty()
    cost.fill("0")
    ready(page)
    page.get_by_label("False-positive cost").fill("0")
    ready(page)
    assert "cost_" not in page.locator("#decision").inner_text()
    cost.fill("3")
    expect(page.locator(".problem:not(:empty), [aria-invalid=true]")).to_have_count(0)


def test_a_model_is_not_compared_with_itself_in_silence(open_lab):
    page = open_lab("v=1&view=models&versus=Random+forest")
    page.get_by_label("Model", exact=True).select_option("Random forest")
    expect(page.locator("#versus-problem")).to_contain_text("itself")


def test_a_bad_formula_blocks_no_download(open_lab):
    page = open_lab("v=1&formula=tp/(")
    assert json.loads(download(page, "Results (JSON)"))["settings"]["formula"] == "f1"
    expect(page.locator("#notice")).to_contain_text("formula")
    assert b"Verdict" in download(page, "Report (HTML)")


def test_each_figure_has_its_own_download(lab):
    expect(lab.locator("button.save")).to_have_count(lab.locator("svg[data-figure]").count())
    with lab.expect_download() as started:
        lab.get_by_role("button", name="Reliability diagram: Raw").click()
    assert started.value.suggested_filename == "adult-naive-bayes-reliability-raw.svg"
    assert ElementTree.parse(started.value.path()).getroot().tag.endswith("}svg")


def test_merged_quantile_bins_are_counted(open_lab):
    expect(open_lab("v=1&binning=quantile").locator("#reliability")).to_contain_text("tied scores")


def test_a_tip_goes_when_its_dot_scrolls_away(lab):
    lab.locator("[data-figure=reliability-raw] [tabindex='0']").focus()
    expect(lab.locator("#tip")).to_be_visible()
    lab.keyboard.press("PageDown")
    expect(lab.locator("#tip")).to_be_hidden()


def test_a_phone_has_the_views_and_can_reach_every_number_of_bins(open_lab):
    page = open_lab(viewport={"width": 375, "height": 700}, has_touch=True)
    before = table_rows(page, "Scores")
    page.get_by_role("button", name="Settings").click()
    assert page.get_by_label("Bins", exact=True).bounding_box()["width"] > 2 * 100
    page.get_by_label("Exact value").fill("37")
    ready(page)
    expect(page.get_by_label("Bins", exact=True)).to_have_value("37")
    assert table_rows(page, "Scores")["ECE"] != before["ECE"]
    open_view(page, "Method")
    current(page).to_be_in_viewport()


def test_the_rows_that_fit_the_repair_are_in_the_link_of_their_data_alone(open_lab):
    page = open_lab("v=1&data=drift&view=time")
    page.get_by_label("Fit the repair on").select_option("Rows since 2024-10-01")
    open_view(page, "Overview")
    expect(page.locator("#verdict")).to_contain_text("fitted on the rows since 2024-10-01")
    assert "since=2024-10-01" in page.url
    page.get_by_label("Data", exact=True).select_option("subgroups")
    assert page.url.endswith("#v=1&data=subgroups")


def test_a_view_offers_the_menu_for_its_column(lab):
    y, p = sample(0, 900, decimals=3)
    pick(lab, "mine.csv", csv_of("y,p,band", y, p, ["low" if each < 0.5 else "high" for each in p]))
    expect(lab.locator("#source")).to_contain_text("mine.csv")
    open_view(lab, "Validation")
    lab.get_by_label("Grade column").select_option("band")
    expect(lab.get_by_role("table", name="Grades of p")).to_contain_text("high")
    lab.get_by_label("Grade column").select_option("None")
    expect(lab.get_by_role("table", name="Grades of p")).to_have_count(0)
    assert lab.url.endswith("#v=1&view=validation")
