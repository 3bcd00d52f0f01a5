"""Time on the page: the generated example, and a file with dates."""

import json

import numpy as np
from playwright.sync_api import expect

from page_support import csv_of, download, open_view, pick
from support import sample


def test_the_example_drifts_and_its_newest_periods_are_not_judged(lab):
    expect(lab.get_by_role("link", name="Time", exact=True)).to_have_count(0)
    lab.get_by_role("combobox", name="Data", exact=True).select_option("drift")
    expect(lab.locator("#verdict")).to_contain_text("has been drifting since about 2024")
    open_view(lab, "Time")
    expect(lab.locator("#over-time figure")).to_have_count(4)
    rows = lab.get_by_role("table", name="Periods").get_by_role("row")
    expect(rows).to_have_count(31)
    expect(rows.last).to_contain_text("still filling")

    estimate = lab.locator("#unlabelled .lead")
    expect(estimate).to_contain_text("assume that calibration has held")
    before = estimate.inner_text()
    lab.get_by_label("False-negative cost").fill("20")
    expect(estimate).not_to_have_text(before)

    lab.get_by_role("combobox", name="Period").select_option("quarter")
    expect(rows).to_have_count(11)
    lab.wait_for_url("**period=quarter**")
    lab.reload()
    expect(rows.nth(1)).to_contain_text("2023 Q1")


def test_a_column_called_date_is_followed_unasked(lab, tmp_path):
    y, p = sample(0, rows=6000, temperature=1)
    date = np.datetime64("2024-01-01") + np.arange(6000) // 17
    p = np.where(date >= np.datetime64("2024-09-01"), p**2, p)
    lines = [f"{day},{outcome},{score:.4f}" for day, outcome, score in zip(date, y, p, strict=True)]
    (tmp_path / "loans.csv").write_text("\n".join(["date,outcome,probability", *lines]))
    lab.get_by_label("Predictions file").set_input_files(tmp_path / "loans.csv")
    expect(lab.locator("#verdict")).to_contain_text("Calibration changed around 2024-0")
    open_view(lab, "Time")
    expect(lab.get_by_role("table", name="Periods").get_by_role("row")).to_have_count(13)


def test_the_verdict_waits_for_an_answer_about_the_blanks(lab):
    y, p = sample(0, rows=6000, temperature=1)
    outcomes = np.where(y | (np.arange(6000) % 4 == 0), (1 * y).astype(str), "")
    pick(lab, "loans.csv", csv_of("outcome,probability", outcomes, p.round(4)))
    verdict = lab.locator("#verdict")
    expect(verdict).to_contain_text("depends on the blank outcomes")
    expect(lab.get_by_role("button", name="Download the repair")).to_have_count(0)
    verdict.get_by_role("button", name="They had no event").click()
    expect(verdict).to_contain_text("6,000 rows")
    expect(verdict).to_contain_text("Leave it as it is")


def test_a_recent_change_is_a_question_and_the_button_follows_the_answer(lab):
    rng = np.random.default_rng(0)
    date = np.datetime64("2024-01-01") + np.arange(20_000) * 366 // 20_000
    p = rng.uniform(0.05, 0.5, len(date))
    y = rng.random(len(date)) < np.where(date >= np.datetime64("2024-12-01"), p + 0.3, p)
    pick(lab, "loans.csv", csv_of("date,outcome,probability", date, 1 * y, p.round(4)))
    verdict = lab.locator("#verdict")
    expect(verdict).to_contain_text("That could be a season")
    verdict.get_by_role("button", name="It will last").click()
    expect(verdict).to_contain_text("fitted on the rows since 2024-1")
    assert 1000 < json.loads(download(lab, "Download the repair"))["rows"] < 2500
