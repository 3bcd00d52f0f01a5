"""A guaranteed threshold, prediction sets and many labels, on the page."""

import json

import numpy as np
from playwright.sync_api import expect

import caliblab as cl
from multiclass_support import matrix_sample
from page_support import csv_of, download, open_view, pick, ready


def test_logged_answers_lead_to_a_rule(lab):
    rng = np.random.default_rng(0)
    sure = (1 - rng.beta(0.3, 3, 2000)).round(4)
    right = rng.random(2000) < sure**1.5
    pick(lab, "answers.csv", csv_of("confidence,correct", sure, right.astype(int)))
    expect(lab.get_by_label("Cost of a wrong answer")).to_have_value("5")
    open_view(lab, "Thresholds")
    said = lab.locator("#guarantee .lead")
    lab.get_by_role("button", name="Errors 2%").click()
    rule = cl.guarantee(right, sure, max_error=0.02, answers=True)
    expect(said).to_have_text(str(rule))
    expect(lab.locator('svg[data-figure="guarantee"]')).to_contain_text("Target 2%")
    saved = json.loads(download(lab, "JSON"))
    assert (saved["column"], saved["threshold"]) == ("confidence", rule.threshold)
    assert f">= {rule.threshold}e0" in download(lab, "SQL").decode()

    lab.get_by_label("Target", exact=True).fill("max_error=0.0001")
    expect(said).to_contain_text("No threshold can promise")
    expect(lab.get_by_role("button", name="JSON")).to_have_count(0)
    lab.get_by_label("Target", exact=True).fill("accuracy=1")
    expect(lab.locator("#guarantee-problem")).to_contain_text("guarantee is one of")


def test_many_classes_get_sets_and_a_cut(lab):
    labels, matrix = matrix_sample(0, rows=900, classes=3)
    classes = np.array(["low", "mid", "<b>high"])
    pick(lab, "many.csv", csv_of(",".join(["label", *classes]), classes[labels], *matrix.T))
    expect(lab.locator("#verdict")).to_contain_text("3 classes")
    open_view(lab, "Sets")
    lab.get_by_label("Coverage", exact=True).fill("0.8")
    lab.get_by_label("Promise the coverage").select_option("Within each class")
    expect(lab.locator("#sets .lead")).to_contain_text("80% of the time, whichever class")
    ready(lab)
    wanted = cl.PredictionSets(0.8, True).fit(matrix, labels).thresholds_
    assert json.loads(download(lab, "JSON"))["thresholds"] == wanted.tolist()
    open_view(lab, "Thresholds")
    lab.get_by_role("button", name="Errors 10%").click()
    expect(lab.locator("#guarantee .lead")).to_have_text(
        str(cl.guarantee(labels, matrix, max_error=0.1))
    )


def test_many_labels_are_listed_worst_first_and_repaired_together(lab):
    rng = np.random.default_rng(0)
    p = rng.beta(1, [3, 4, 5], (1500, 3)).round(4)
    y = (rng.random(p.shape) < p * [1, 0.4, 1]).astype(int)
    header = "y_cat,y_cow,y_dog,prob_cat,prob_cow,prob_dog"
    pick(lab, "tags.csv", csv_of(header, *y.T, *p.T))
    lab.get_by_role("button", name="Analyse").click()
    expect(lab.locator("#verdict")).to_contain_text("1 of the 3 labels is off")
    saved = json.loads(download(lab, "Download the repair"))
    assert saved["labels"] == ["prob_cat", "prob_cow", "prob_dog"]
    open_view(lab, "Labels")
    rows = lab.get_by_role("table", name="Labels, worst first").get_by_role("row")
    expect(rows.nth(1)).to_contain_text("prob_cow")
    rows.get_by_role("button", name="prob_dog").click()
    expect(lab.get_by_label("Label", exact=True)).to_have_value("prob_dog")
