"""A file with many classes, opened on the page."""

import json

import numpy as np
from playwright.sync_api import expect

from caliblab.multiclass.decisions import multiclass_decide
from caliblab.multiclass.scores import multiclass_scores
from multiclass_support import matrix_sample
from page_support import open_view


def open_matrix(page, folder, classes):
    labels, matrix = matrix_sample(0, rows=900, classes=len(classes))
    lines = [",".join(["label", *classes])]
    lines += [
        ",".join([classes[k], *map(repr, row)])
        for k, row in zip(labels, matrix.tolist(), strict=True)
    ]
    (folder / "many.csv").write_text("\n".join(lines))
    page.get_by_label("Predictions file").set_input_files(folder / "many.csv")
    expect(page.locator("#verdict")).to_contain_text(f"{len(classes)} classes")
    return labels, matrix


def raw_decision(page):
    return page.get_by_role("table", name="Decisions").get_by_role("row", name="Raw")


def test_a_multiclass_file_is_scored_costed_and_shipped(lab, tmp_path):
    classes = ["low", "mid", "<b>high", "extreme"]
    labels, matrix = open_matrix(lab, tmp_path, classes)
    brier = multiclass_scores(labels, matrix).brier
    expect(lab.get_by_role("table", name="Scores")).to_contain_text(f"{brier:.4f}")
    open_view(lab, "Measures")
    lab.get_by_label("Built-in measure").select_option("label_accuracy")
    right = (matrix.argmax(axis=1) == labels).mean()
    expect(lab.locator("#measures .lead")).to_contain_text(f"class is right: that is {right:.1%}")
    expect(lab.get_by_role("table", name="Aggregations").get_by_role("row")).to_have_count(5)

    open_view(lab, "Classes")
    lab.get_by_label("Class", exact=True).select_option("<b>high")
    expect(lab.locator("#panel-one-class")).to_contain_text("“<b>high” against the rest")

    open_view(lab, "Overview")
    lab.get_by_label("Cost of choosing low when it is mid").fill("7")
    lab.get_by_label("Cost of abstaining", exact=True).fill("0.4")
    costs = 1 - np.eye(4)
    costs[1, 0] = 7
    wanted = multiclass_decide(labels, matrix, costs=costs, abstain_cost=0.4)
    expect(raw_decision(lab)).to_contain_text(f"{wanted.observed_cost:.2f}")
    assert "high" not in lab.url

    with lab.expect_download() as download:
        lab.get_by_role("group", name="Calibrator").get_by_role("button", name="JSON").click()
    assert json.loads(download.value.path().read_text())["classes"] == classes


def test_many_classes_take_their_costs_as_rules(lab, tmp_path):
    classes = [f"kind {k}" for k in range(30)]
    labels, matrix = open_matrix(lab, tmp_path, classes)
    lab.get_by_label("Cost matrix").fill("kind 99 -> *: 9")
    expect(lab.locator("#cost_matrix-problem")).to_contain_text("kind 99")
    lab.get_by_label("Cost matrix").fill("kind 3 -> *: 9")
    wanted = multiclass_decide(labels, matrix, costs={(3, "*"): 9})
    expect(raw_decision(lab)).to_contain_text(f"{wanted.observed_cost:.2f}")
    expect(lab.locator("#cost_matrix-problem")).to_be_empty()
