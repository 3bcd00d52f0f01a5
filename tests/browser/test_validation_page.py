"""The Validation and Models views: what is shown, copied and saved."""

import csv
import io

import numpy as np
import pytest
from playwright.sync_api import expect

import caliblab as cl
from page_support import csv_of, number, open_view, pick, ready, settled, table_rows
from support import sample


def saved(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value.path().read_text("utf-8-sig")


def test_a_file_gives_its_table_its_grades_and_their_downloads(open_lab):
    page = open_lab(permissions=["clipboard-read", "clipboard-write"])
    y, p = sample(0, 3000, decimals=4)
    pick(page, "cohort.csv", csv_of("outcome,probability", y, p))
    expect(page.locator("body")).to_contain_text("cohort.csv")
    ready(page)
    open_view(page, "Validation")
    page.get_by_label("Risk threshold", exact=True).fill("20%")
    page.get_by_label("Edges of the grades").fill("0.1, 0.5")
    expect(page.locator("#grades")).to_contain_text("■ red")
    settled(page)
    found, section = cl.validate(y, p, threshold=0.2), page.locator("#validation")
    shown = table_rows(page, "Validation of probability")
    assert number(shown["Net benefit at 0.2"][0]) == round(found.net_benefit.estimate, 4)
    assert number(shown["ICI"][0]) == round(found.ici.estimate, 4)
    section.get_by_role("button", name="Copy as text: Validation").click()
    assert "Events\t" in page.evaluate("navigator.clipboard.readText()")
    text = saved(page, section.get_by_role("button", name="Download CSV: Validation"))
    slope = next(row for row in csv.reader(io.StringIO(text)) if row[0] == "Calibration slope")
    assert float(slope[2]) == pytest.approx(found.calibration_slope.low)
    figure = saved(page, section.get_by_role("button", name="Save as SVG"))
    assert 'stroke="#d55e00"' in figure
    assert "95% band" in figure


def test_a_bad_range_is_explained_and_a_good_one_is_drawn(open_lab):
    page = open_lab("view=validation")
    page.get_by_label("Range of thresholds").fill("35, 5")
    expect(page.locator("#risk_range-problem")).to_contain_text("two rising probabilities")
    page.get_by_label("Range of thresholds").fill("61%, 64%")
    expect(page.locator("#decision-curve svg.plot")).to_contain_text("0.63")


def test_models_are_ranked_before_and_after_repair(lab):
    y, p = sample(1, 3000, temperature=1)
    blurred = (p + np.random.default_rng(0).normal(0, 0.12, 3000)).clip(0.01, 0.99)
    pick(lab, "two.csv", csv_of("outcome,p_shifted,p_blurred", y, p**0.25, blurred))
    expect(lab.locator("#verdict")).to_contain_text("p_shifted")
    open_view(lab, "Models")
    settled(lab)
    assert list(table_rows(lab, "Ranking before repair")) == ["p_blurred", "p_shifted"]
    assert list(table_rows(lab, "Ranking after repair")) == ["p_shifted", "p_blurred"]
    expect(lab.locator("#versus")).to_contain_text("p_shifted minus p_blurred")


def test_one_of_several_models_is_named_in_its_table_file(open_lab):
    page = open_lab("view=validation&model=Random+forest")
    with page.expect_download() as started:
        page.locator("#validation").get_by_role("button", name="Download CSV: Validation").click()
    assert started.value.suggested_filename.endswith("adult-random-forest-validation.csv")


def test_the_back_test_has_the_whole_portfolio_and_its_own_period(lab):
    y, p = sample(2, 2400, decimals=3, temperature=1)
    dates = np.datetime64("2022-01-01") + np.arange(2400) * 730 // 2400
    pick(lab, "book.csv", csv_of("date,default,pd", dates, y, p))
    expect(lab.locator("#source")).to_contain_text("The time is 'date'")
    open_view(lab, "Validation")
    lab.get_by_label("Edges of the grades").fill("0.2, 0.5")
    lab.get_by_text("Each grade by period").click()
    lab.locator("#grades").get_by_label("Period", exact=True).select_option("year")
    expect(lab.locator('table[aria-label="Grades by period"] tbody tr')).to_have_count(2)
    assert number(table_rows(lab, "Grades of pd")["All grades"][1]) == 2400
