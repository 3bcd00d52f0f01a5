"""Many labels: one verdict, the labels worst first, and one repair."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

import caliblab as cl
from caliblab.analysis.labels import label_calibrator, labels_of
from caliblab.analysis.models import Analysis
from caliblab.calibrators.by_label import BlendByLabel
from caliblab.data.arrays import sigmoid
from caliblab.io.arrays import array_predictions
from caliblab.render.view import View
from render_support import sections_html

FIXTURE = Path(__file__).parents[1] / "fixtures" / "calibrators_v3" / "blend_by_label.json"


def world(rows, levels, shift=0.0, seed=0):
    """Outcomes, scores and true rates. A row's labels share part of their log-odds."""
    rng = np.random.default_rng(seed)
    logit = rng.normal(levels, 1, (rows, len(levels))) + rng.normal(0, 0.7, (rows, 1))
    rate = sigmoid(logit + shift)
    return rng.random(logit.shape) < rate, sigmoid(logit), rate


def analysis(y, p, **options):
    return Analysis(array_predictions(y, p, multilabel=True, **options))


def test_each_label_is_scored_against_its_own_outcome_and_the_worst_comes_first():
    y, p, _ = world(3000, [-1, -2, 0, -1], np.array([0, 0.5, 0, -1.2]))
    found = labels_of(analysis(y, p))
    assert [one.name for one in found.labels[:2]] == ["3", "1"]
    assert [one.name for one in found.verdict.findings] == ["3", "1"]
    assert found.verdict.headline == "Miscalibrated for some labels, by enough to matter."
    assert "For “3”, the probabilities are too high" in str(found.verdict)
    assert found.verdict.repair == "blend"
    for one in found.labels:
        own = y[:, int(one.name)], p[:, int(one.name)]
        wanted = brier_score_loss(*own), log_loss(*own), roc_auc_score(*own)
        assert (one.raw.brier, one.raw.log_loss, one.raw.auc) == pytest.approx(wanted)


def test_the_labels_share_half_of_the_error_budget():
    y, p, _ = world(2000, [-1] * 5, np.array([0.3, 0, 0, 0, 0]))
    first = next(one for one in labels_of(analysis(y, p)).labels if one.name == "0").finding
    alone = cl.calibration_test(y[:, 0], p[:, 0]).p_value
    assert first.adjusted_p_value == pytest.approx(10 * alone)


def test_a_fault_that_rare_labels_share_is_found_though_none_shows_it():
    y, p, _ = world(1000, [-5.5] * 120, -0.7)
    verdict = labels_of(analysis(y, p)).verdict
    assert (verdict.findings, verdict.matters, verdict.repair) == ((), True, "blend")
    assert "together they do" in str(verdict)
    assert not labels_of(analysis(*world(1000, [-5.5] * 120)[:2])).verdict.matters


def test_the_held_out_change_is_near_the_change_on_fresh_rows():
    levels = [-1, -2, -3, -4]
    one = analysis(*world(8000, levels, 0.8)[:2])
    (y, p, _), change = world(40_000, levels, 0.8, seed=1), labels_of(one).log_loss_change
    repaired = label_calibrator(one).predict(p)
    fresh = np.mean(
        [log_loss(t, q) / log_loss(t, s) - 1 for t, s, q in zip(y.T, p.T, repaired.T, strict=True)]
    )
    assert change.low < fresh < change.high < 0


def test_rare_labels_borrow_from_the_rest_and_an_odd_common_one_keeps_its_own_line():
    levels, shift = [-1.0] * 5 + [-6.5] * 20, np.array([1.0] + [-0.8] * 24)
    (y, p, _), (_, new, rate) = world(2000, levels, shift), world(5000, levels, shift, seed=1)
    shared = BlendByLabel().fit(p, y).predict(new)
    alone = np.column_stack(
        [cl.Blend().fit(p[:, k], y[:, k]).predict(new[:, k]) for k in range(25)]
    )
    errors = [np.abs(np.log(each.mean(axis=0) / rate.mean(axis=0))) for each in (shared, alone)]
    assert errors[0][5:].mean() < errors[1][5:].mean() / 2
    assert errors[0][0] < 0.05


@pytest.mark.parametrize(
    "options",
    [
        {"sample_weight": np.arange(1500) % 3},
        {"sample_weight": np.arange(1500) % 3, "weights_are_counts": True},
        {"cluster": np.arange(1500) // 5},
        {"time": np.arange(1500) // 50},
        {"calibration": np.arange(1500) % 2 == 0},
        {"groups": np.arange(1500) % 2},
    ],
)
def test_a_fault_is_found_and_repaired_with_any_column(options):
    y, p, rate = world(1500, [-1, -2, -1], 1.0)
    one = analysis(y, p, **options)
    found = labels_of(one)
    assert (found.verdict.matters, found.verdict.repair) == (True, "blend")
    assert found.log_loss_change.high < 0
    assert label_calibrator(one).predict(p).mean() == pytest.approx(rate.mean(), abs=0.03)


def test_a_repair_that_does_not_help_changes_nothing_unless_it_is_named():
    y, p, _ = world(200, [-1, -2, -1])
    one = analysis(y, p)
    assert labels_of(one).log_loss_change.estimate > 0
    assert label_calibrator(one).predict(p) == pytest.approx(p)
    assert "as they are" in label_calibrator(one).caveat()
    assert label_calibrator(one, "blend").predict(p) != pytest.approx(p, abs=0.01)


def test_the_order_of_the_rows_changes_nothing():
    y, p, _ = world(600, [-1, -2, -1], 0.5)
    first, second = (labels_of(analysis(y[::step], p[::step])) for step in (1, -1))
    assert first.log_loss_change.estimate == pytest.approx(second.log_loss_change.estimate)
    assert str(first.verdict) == str(second.verdict)


def test_blank_outcomes_are_asked_about_and_too_few_events_give_no_repair():
    y, p, _ = world(2000, [-1, -1])
    partial = np.where(y | (np.arange(2000) % 4 == 0)[:, None], y, np.nan)
    assert labels_of(analysis(partial, p)).verdict.question.name == "blank"
    few = analysis(*world(40, [-4, -4])[:2])
    assert labels_of(few).verdict.status == "too_few"
    with pytest.raises(ValueError, match="at least 10 positive"):
        label_calibrator(few)


def test_the_repair_is_saved_applied_and_exported(command):
    y, p, _ = world(1000, [-1, -2, -3], 0.7)
    frame = pd.DataFrame(100 * p, columns=["cat", "Dog", "cow"])
    repair = label_calibrator(analysis(y, frame, scale="percent"))
    wanted = repair.predict(frame[["cow", "cat", "Dog"]])
    assert wanted == pytest.approx(BlendByLabel().fit(p, y).predict(p))
    cl.save_calibrator(repair, "repair.json")
    frame.loc[0, "Dog"], wanted[0, 1] = np.nan, np.nan
    frame.to_csv("new.csv", index=False)
    assert command("apply", "repair.json", "new.csv", "--output", "out.csv")[0] == 0
    assert pd.read_csv("out.csv").iloc[:, 3:].to_numpy() == pytest.approx(wanted, nan_ok=True)
    exec(cl.calibrator_code(repair, "python"), names := {})
    assert names["calibrate"](frame.Dog[1], "Dog") == pytest.approx(wanted[1, 1])


def test_the_stored_repair_still_opens():
    repaired = cl.load_calibrator(FIXTURE).predict(pd.DataFrame({"dog": [0.5], "cat": [0.5]}))
    assert repaired.round(2).tolist() == [[0.25, 0.75]]


def test_bad_input_to_the_repair():
    y, p, _ = world(100, [-1, -1])
    with pytest.raises(ValueError, match="y_true must have a column for each of 2 labels, got 1"):
        BlendByLabel().fit(p, y[:, :1])
    with pytest.raises(ValueError, match="same length"):
        BlendByLabel().fit(p, y[1:])
    with pytest.raises(ValueError, match="got none for 'b'"):
        BlendByLabel().fit(p, y, labels=["a", "b"]).predict(pd.DataFrame(p, columns=["a", "c"]))
    with pytest.raises(ValueError, match="would name one group"):
        BlendByLabel().fit(p, y, labels=["a", "A"]).by_group()


def test_the_section_lists_the_labels_as_text():
    y, p, _ = world(800, [-1] * 14, np.arange(14) / 10)
    one = analysis(y, pd.DataFrame(p, columns=[f"<b>{k}" for k in range(14)]))
    html = sections_html(View(one, cl.Settings(), live=True), "labels")
    assert f"in {len(labels_of(one).verdict.findings)} of the 14 labels" in html
    assert "&lt;b&gt;13" in html
    assert "<b>" not in html
    assert "The other labels" in html
