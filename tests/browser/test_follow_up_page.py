"""A cohort with censored rows, from the question to the table of a paper."""

import numpy as np
from playwright.sync_api import expect

import caliblab as cl
from follow_up_support import cohort
from page_support import csv_of, number, open_view, pick, settled, table_rows


def test_a_cohort_is_asked_for_its_horizon_and_judged_at_it(lab):
    rows = cohort(0, 1500, tie=0.5, competing=0.2)
    days, risk = np.ceil(rows.years * 365), rows.risk.round(4)
    pick(lab, "cohort.csv", csv_of("days,status,risk", days, rows.status, risk))
    question = lab.locator("#refusal")
    question.get_by_role("textbox", name="Horizon").fill("365")
    question.get_by_role("button", name="Analyse", exact=True).click()
    found = cl.validate(rows.status, risk, follow_up=days, horizon=365)
    expect(lab.locator("#verdict")).to_contain_text("No evidence of miscalibration")
    expect(lab.locator("#verdict")).to_contain_text(f"{found.follow_up.censored} were censored")
    open_view(lab, "Validation")
    settled(lab)
    shown = table_rows(lab, "Validation of risk")
    assert number(shown["Rows"][0]) == 1500
    assert number(shown["Brier score"][0]) == round(found.brier.estimate, 4)
    assert number(shown["Observed risk"][0]) == round(found.follow_up.observed_risk.estimate, 4)
    assert "Calibration slope" in table_rows(lab, "Size of a study")
