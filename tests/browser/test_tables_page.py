"""Every table can be copied and downloaded, and none hides half a number."""

import csv
import io

import pytest
from playwright.sync_api import expect

import caliblab as cl
from page_support import csv_of, open_view, pick, settled
from support import sample

NAMES = ["=1+1", "-2", 'a "b"', "@c"]


def saved_rows(page, title):
    with page.expect_download() as started:
        page.get_by_role("button", name=f"Download CSV: {title}", exact=True).click()
    text = started.value.path().read_text("utf-8-sig")
    return started.value.suggested_filename, list(csv.reader(io.StringIO(text)))


def test_numbers_stay_numbers_and_names_stay_text(open_lab):
    page = open_lab(permissions=["clipboard-read", "clipboard-write"])
    y, p = sample(0, 6000, decimals=3)
    pick(page, "mine.csv", csv_of("y,p_a,p_b,group", y, p, p / 2, NAMES * 1500))
    expect(page.locator("#source")).to_contain_text("mine.csv")
    page.get_by_label("Model", exact=True).select_option("p_b")
    settled(page)
    name, (header, *rows) = saved_rows(page, "Scores")
    assert name == "mine-p_b-scores.csv"
    scores = {row[0]: dict(zip(header, row, strict=True)) for row in rows}
    assert float(scores["Brier"]["Raw"]) == pytest.approx(cl.brier_score(y, p / 2), abs=0.000051)
    assert " to " in scores["Brier"]["Raw: details"]
    assert all(row[1].isdigit() for row in saved_rows(page, "Decisions")[1][1:])

    page.get_by_text("Change how the file is read").click()
    page.get_by_label("Role of group", exact=True).select_option("Group")
    page.get_by_role("button", name="Analyse", exact=True).click()
    open_view(page, "Groups")
    settled(page)
    expect(page.locator("#results .table-buttons")).to_have_count(
        page.locator("#results table").count()
    )
    page.get_by_role("button", name="Copy as text").first.click()
    expect(page.get_by_text("Copied")).to_be_visible()
    copied = csv.reader(io.StringIO(page.evaluate("navigator.clipboard.readText()")), csv.excel_tab)
    assert {row[0] for row in copied} >= {"'=1+1", "'-2", 'a "b"', "'@c"}


def test_on_a_phone_a_number_is_never_partly_under_the_row_names(open_lab):
    page = open_lab(viewport={"width": 375, "height": 700})
    frame = page.get_by_role("group", name="Decisions")
    frame.scroll_into_view_if_needed()
    cut = frame.evaluate(
        """async (frame) => {
            const cut = [];
            for (let left = 7; left < frame.scrollWidth - frame.clientWidth + 7; left += 7) {
                frame.scrollLeft = left;
                for (const _ of "12") await new Promise(requestAnimationFrame);
                for (const cell of frame.querySelectorAll("tbody tr:first-child td")) {
                    const range = new Range();
                    range.selectNodeContents(cell.firstChild ?? cell);
                    const {left, right, top, bottom} = range.getBoundingClientRect();
                    const y = (top + bottom) / 2;
                    const seen = (x) => cell.contains(document.elementFromPoint(x, y));
                    if (right > left && seen(right - 2) && !seen(left + 2)) cut.push(left);
                }
            }
            return frame.scrollLeft > 100 && cut;
        }"""
    )
    assert cut == []


def test_a_phone_can_unfold_all_views(open_lab):
    page = open_lab(viewport={"width": 375, "height": 700})
    expect(page.get_by_role("button", name="Copy link")).to_be_in_viewport()
    page.get_by_role("button", name="All views").click()
    for link in page.locator("nav a").all():
        expect(link).to_be_in_viewport(ratio=1)
