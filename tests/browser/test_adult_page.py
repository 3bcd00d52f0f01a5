"""The Adult view, against native Python and scikit-learn."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn import metrics
from sklearn.calibration import calibration_curve

import caliblab as cl
from caliblab.io.formats.artifact import read_artifact
from page_support import number, open_view, ready, settled, table_rows
from support import ROOT

ADULT = read_artifact(json.loads((ROOT / "artifacts" / "adult.json").read_text()))
FIT = ADULT.calibration
Y = ADULT.outcome[~FIT]


def probabilities(model):
    scores = ADULT.scores[model]
    repairs = (
        kind().fit(scores[FIT], ADULT.outcome[FIT]) for kind in (cl.Temperature, cl.Isotonic)
    )
    return [scores[~FIT], *(repair.predict(scores[~FIT]) for repair in repairs)]


def test_scores_follow_the_controls(lab):
    assert lab.get_by_label("Model", exact=True).locator("option").all_inner_texts() == list(
        ADULT.scores
    )
    lab.get_by_label("Model", exact=True).select_option("Random forest")
    lab.get_by_label("Bins", exact=True).fill("15")
    for binning in ("quantile", "uniform"):
        lab.get_by_label("Binning").select_option(binning)
        ready(lab)
        shown, columns = table_rows(lab, "Scores"), probabilities("Random forest")
        for place, p in enumerate(columns):
            murphy = cl.murphy(Y, p)
            expected = {
                "ECE": cl.ece(Y, p, bins=15, binning=binning),
                "MCE": cl.mce(Y, p, bins=15, binning=binning),
                "REL": murphy.reliability,
                "RES": murphy.resolution,
                "UNC": murphy.uncertainty,
                "Brier": metrics.brier_score_loss(Y, p),
                "Log loss": metrics.log_loss(Y, p.clip(0.00005, 0.99995)),
                "AUC": metrics.roc_auc_score(Y, p),
            }
            found = {name: number(shown[name][place]) for name in expected}
            assert found == pytest.approx(expected, abs=0.000051)
    change = metrics.brier_score_loss(Y, columns[2]) - metrics.brier_score_loss(Y, columns[0])
    under = lab.locator("tr", has_text="mean squared error").locator(".delta").nth(1).text_content()
    assert number(under) == pytest.approx(change, abs=0.000051)

    lab.get_by_label("Bins", exact=True).fill("8")
    lab.get_by_text("Bin table").click()
    expect(lab.get_by_role("table", name="Reliability table")).to_be_visible()
    ready(lab)
    rows = lab.locator('table[aria-label="Reliability table"] tbody tr').all_inner_texts()[:8]
    rate, mean = calibration_curve(Y, columns[0], n_bins=8)
    found = np.array([[number(cell) for cell in row.split("\t")[2:4]] for row in rows])
    assert found == pytest.approx(np.column_stack([mean, rate]), abs=0.000051)


def test_decisions_follow_the_costs(lab):
    lab.get_by_label("False-positive cost").fill("2")
    lab.get_by_label("False-negative cost").fill("3")
    ready(lab)
    expect(lab.locator("#decision .lead")).to_contain_text("threshold of 0.4000")
    shown = table_rows(lab, "Decisions")
    for name, p in zip(
        ("Raw", "Temperature", "Isotonic"), probabilities("Naive Bayes"), strict=True
    ):
        _, fp, fn, tp = metrics.confusion_matrix(Y, p > 0.4).ravel()
        decision = cl.decide(Y, p, cost_fp=2, cost_fn=3)
        expected = [tp + fp, fp, fn, decision.expected_cost, 100 * (2 * fp + 3 * fn) / len(Y)]
        assert [number(cell) for cell in shown[name][:5]] == pytest.approx(expected, abs=0.0051)

    lab.get_by_label("False-positive cost").fill("-4")
    expect(lab.locator("#cost_fp-problem")).to_contain_text("Results still use 2")
    assert table_rows(lab, "Decisions") == shown


def test_verdicts_and_links(lab):
    verdict = lab.locator("#verdict")
    expect(verdict).to_contain_text("Naive Bayes: Miscalibrated")
    expect(verdict).to_contain_text("is the recommended repair")
    lab.get_by_label("Model", exact=True).select_option("Gradient boosting")
    lab.get_by_label("Diagram", exact=True).select_option("corp")
    expect(verdict).to_contain_text("Gradient boosting: Well calibrated")
    expect(verdict).to_contain_text("Leave it as it is")
    settled(lab)
    before = lab.locator("main").inner_text()
    lab.wait_for_url("**/#v=1&model=Gradient+boosting&diagram=corp")
    lab.reload()
    settled(lab)
    assert lab.locator("main").inner_text() == before


def test_the_default_view_needs_no_script(new_page, site_url):
    page = new_page(java_script_enabled=False)
    page.goto(site_url)
    expect(page.locator("#verdict")).to_contain_text("Miscalibrated")
    diagram = page.locator("[data-figure=reliability-raw]").bounding_box()
    assert diagram["y"] + diagram["height"] < 768


def test_the_browser_refuses_other_origins(lab, site_url, problems):
    # The same server under another name is another origin.
    elsewhere = site_url.replace("127.0.0.1", "localhost")
    attempt = "url => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'refused')"
    for place in (lab, lab.workers[0]):
        assert place.evaluate(attempt, site_url) == "sent"
        assert place.evaluate(attempt, elsewhere) == "refused"
    problems.clear()


def test_printed_thresholds_flag_the_printed_rows(open_lab):
    page, raw = open_lab("v=1&cost_fn=20"), probabilities("Naive Bayes")[0]
    repairs = table_rows(page, "Decisions")
    del repairs["Raw"]
    assert len(repairs) == 3
    for flagged, *_, start in repairs.values():
        assert (raw >= number(start)).sum() == number(flagged)
    open_view(page, "Measures")
    page.get_by_label("Formula", exact=True).fill("6*fp + fn")
    expect(page.locator("#measures .lead")).to_contain_text("6 times as much")
    printed = number(table_rows(page, "Thresholds")["Raw"][0])
    best = cl.best_threshold(ADULT.outcome[FIT], ADULT.scores["Naive Bayes"][FIT], "6*fp + fn")
    assert 0 < (raw > printed).sum() == (raw > best.threshold).sum()
