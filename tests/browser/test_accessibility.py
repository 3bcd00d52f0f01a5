"""axe-core finds nothing in any view, no panel fails, and nothing scrolls sideways."""

import numpy as np
import pytest
from playwright.sync_api import expect

from follow_up_support import cohort
from multiclass_support import matrix_sample
from page_support import csv_of, open_view, pick, settled
from support import ROOT, sample

SCREENS = {"light": 1366, "dark": 375}


@pytest.fixture
def page(lab):
    lab.evaluate((ROOT / "node_modules" / "axe-core" / "axe.min.js").read_text())
    return lab


def check(page):
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    expect(page.locator("details > .panel:empty")).to_have_count(0)
    settled(page)
    assert page.locator(".fault").all_inner_texts() == []
    for scheme, width in SCREENS.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 768})
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def check_views(page, *titles):
    for title in titles or page.locator("nav a").all_inner_texts():
        open_view(page, title)
        check(page)


def analyse(page):
    page.locator("button[type=submit]:visible").first.click()


def test_adult_and_the_ways_to_open_a_file(page):
    check_views(page)
    page.get_by_role("button", name="Open your predictions").click()
    check(page)
    pick(page, "bad.csv", "y,p\n1,0.2\n0,7\n")
    expect(page.locator("#refusal")).to_contain_text("bad.csv")
    check(page)


def test_groups_grades_times_and_features(page):
    y, p = sample(3, 900, decimals=3)
    days = np.datetime64("2024-01-01") + np.arange(900)
    columns = (
        ["north", "south", "east"] * 300,
        days,
        np.where(p < 0.5, "A", "B"),
        np.arange(900) % 7,
    )
    pick(page, "grouped.csv", csv_of("y,p,group,date,band,visits", y, p, *columns))
    page.get_by_text("Change how the file is read").click()
    for column, role in {
        "group": "Group",
        "date": "Time",
        "band": "Grade",
        "visits": "Feature",
    }.items():
        page.get_by_label(f"Role of {column}", exact=True).select_option(role)
    analyse(page)
    expect(page.get_by_role("navigation")).to_contain_text("Groups")
    check_views(page, "Overview", "Validation", "Groups", "Segments", "Time")


def test_many_classes(page):
    labels, matrix = matrix_sample(0, rows=600, classes=3)
    pick(page, "many.csv", csv_of("label,a,b,c", np.array(["a", "b", "c"])[labels], *matrix.T))
    expect(page.locator("#source")).to_contain_text("many.csv")
    check_views(page)


def test_follow_up_and_many_labels(page):
    rows = cohort(0, 900)
    days = np.ceil(rows.years * 365)
    pick(page, "cohort.csv", csv_of("days,status,risk", days, rows.status, rows.risk.round(4)))
    page.get_by_role("textbox", name="Horizon").fill("365")
    check(page)
    analyse(page)
    expect(page.locator("#source")).to_contain_text("cohort.csv")
    check_views(page, "Validation")
    (y, p), (z, q) = sample(0, 600, decimals=3), sample(1, 600, decimals=3)
    pick(page, "labels.csv", csv_of("y_cat,y_dog,prob_cat,prob_dog", y, z, p, q))
    expect(page.locator("#refusal")).to_contain_text("labels.csv")
    analyse(page)
    expect(page.locator("#source")).to_contain_text("labels.csv")
    check_views(page, "Overview", "Labels")
