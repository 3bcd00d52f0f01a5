"""Costs that differ by row."""

import json

import numpy as np
import pandas as pd
import pytest

import caliblab as cl
from caliblab.analysis.binary.decisions import cost_curves
from multiclass_support import matrix_sample
from support import sample

Y, P = sample(0, 3000, temperature=2)
LOSS = np.random.default_rng(0).lognormal(2, 1.2, 3000).round(2)


def per_100(flagged, cost_fp, cost_fn, weight=None):
    return 100 * np.average(np.where(Y, cost_fn * ~flagged, cost_fp * flagged), weights=weight)


@pytest.mark.parametrize("weight", [None, np.arange(3000) % 3])
def test_each_row_has_its_own_threshold(weight):
    decision = cl.decide(Y, P, cost_fp=4, cost_fn=LOSS, sample_weight=weight)
    assert decision.observed_cost == pytest.approx(per_100(P * LOSS > (1 - P) * 4, 4, LOSS, weight))
    reported = cl.analyze(Y, P, cost_fp=4, cost_fn=LOSS, sample_weight=weight).models["model"].raw
    assert reported.decision.observed_cost == pytest.approx(decision.observed_cost)
    assert reported.intervals["cost"].estimate == pytest.approx(decision.observed_cost)


def test_a_constant_column_is_a_plain_cost():
    by_row, plain = (
        cl.analyze(Y, P, cost_fn=cost).models["model"].methods["blend"]
        for cost in (np.full(3000, 7.0), 7)
    )
    assert by_row.decision.observed_cost == pytest.approx(plain.decision.observed_cost)
    assert by_row.decision.expected_cost == pytest.approx(plain.decision.expected_cost)
    assert by_row.deltas["cost"].estimate == pytest.approx(plain.deltas["cost"].estimate)
    assert by_row.deltas["cost"].low == pytest.approx(plain.deltas["cost"].low, rel=0.1)


def test_the_saving_is_held_out_and_set_beside_one_threshold():
    fit = np.arange(3000) < 1000
    report = cl.analyze(Y, P, cost_fp=4, cost_fn=LOSS, calibration=fit)
    repaired, judged = cl.Blend().fit(P[fit], Y[fit]).predict(P), (~fit).astype(float)
    before, after = (per_100(p > 4 / (4 + LOSS), 4, LOSS, judged) for p in (P, repaired))
    assert report.verdict.saving.estimate == pytest.approx(before - after)
    one = report.models["model"].methods["blend"].one_threshold
    assert one.threshold == pytest.approx(4 / (4 + LOSS[~fit].mean()))
    assert one.observed_cost == pytest.approx(per_100(repaired > one.threshold, 4, LOSS, judged))
    assert one.saving.low > 0
    study = report.analysis.study()
    at, curves = cost_curves(study, ("blend",), study.costs(report.settings))
    assert curves["blend"][at.searchsorted(one.threshold)] == pytest.approx(one.observed_cost)


def test_the_command_and_a_frame_take_a_factor_times_a_column(command):
    frame = pd.DataFrame({"y": Y, "p": P, "balance": LOSS})
    frame.to_csv("loans.csv", index=False)
    wanted = cl.decide(Y, P, cost_fp=2, cost_fn=0.45 * LOSS).observed_cost
    _, output, _ = command("report", "loans.csv", "--cost-fp=2", "--cost-fn=0.45*balance", "--json")
    found = json.loads(output)["models"]["p"]["raw"]["decision"]
    assert (found["observed_cost"], found["threshold"]) == (pytest.approx(wanted), None)
    report = cl.analyze(frame, y_true="y", y_prob="p", cost_fp=2, cost_fn="0.45*balance")
    assert report.models["p"].raw.decision.observed_cost == pytest.approx(wanted)
    assert "With that rule" in report.to_text()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((Y, P), {"cost_fn": -LOSS}, "cost_fn must"),
        ((Y, P), {"cost_fn": LOSS[1:]}, "same length"),
        (matrix_sample(0, rows=3000), {"cost_fn": LOSS}, "needs two classes"),
        ((Y, P), {"cost_fn": LOSS, "sample_weight": Y + 1, "weights_are_counts": True}, "counted"),
    ],
)
def test_what_cannot_be_priced_is_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        cl.analyze(*data, **options)
