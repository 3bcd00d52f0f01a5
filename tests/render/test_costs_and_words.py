"""Costs by row, printed thresholds and the words for answers, in the sections on decisions."""

import json
import re
from html import unescape

import numpy as np
import pytest
from sklearn.metrics import f1_score

import caliblab as cl
from caliblab.analysis.binary.measures import tuning_of
from caliblab.render.view import View
from render_support import sections_html

RNG = np.random.default_rng(0)
P = RNG.beta(2, 3, 40_000)
Y, AMOUNT = RNG.random(len(P)) < P, RNG.gamma(1, 130, len(P))


def live(rows=2000, **options):
    report = cl.analyze(Y[:rows], P[:rows], **options)
    return View(report.analysis, report.settings, live=True)


def test_the_band_prices_each_mistake_at_its_own_cost():
    y, p, amount = Y[:2000], P[:2000], (AMOUNT * P)[:2000]
    found = cl.analyze(y, p, cost_fp=10, cost_fn=amount).models["model"].raw.ambiguity
    paid = 100 * np.where(p > 0.5, 10 * ~y, amount * y)
    referral = found.bands[0].referral
    assert referral.cost == pytest.approx(paid[np.abs(p - 0.5) > 0.1].mean())
    assert referral.unaided_cost == pytest.approx(paid.mean())


def test_implied_costs_set_the_ratio_of_the_mean_costs():
    view = live(cost_fn=AMOUNT[:2000], formula="fp + 5*fn")
    change = json.loads(
        unescape(re.search(r'data-set="(.*?)"', sections_html(view, "measures"))[1])
    )
    costs = view.study.costs(view.settings.updated(change))
    assert costs.fn / costs.fp == pytest.approx(5, rel=1e-3)


@pytest.mark.parametrize("split", [None, np.arange(len(P)) % 2 == 0])
def test_the_printed_bayes_threshold_gives_the_printed_value(split):
    view = live(len(P), calibration=split)
    printed = float(re.search(r"Bayes threshold is ([\d.]+\d)", sections_html(view, "measures"))[1])
    test = slice(None) if split is None else ~split
    tuned = tuning_of(view.study, cl.get_measure("f1"), view.methods).methods["raw"]
    assert tuned.at_bayes_threshold == pytest.approx(
        f1_score(Y[test], P[test] > printed), abs=1e-12
    )


def test_the_printed_best_f1_threshold_flags_its_own_row(command):
    np.savetxt("rows.csv", np.column_stack([Y, P]), delimiter=",", header="y,p", comments="")
    in_text = re.search(r"best F1\) +([\d.]+)", command("ambiguity", "--data", "rows.csv")[1])[1]
    assert ((float(in_text) <= P) == (cl.f1_threshold(Y, P) <= P)).all()
    assert f"<td>{in_text}</td>" in sections_html(live(len(P)), "ambiguity")


def test_answers_are_not_called_events():
    html = sections_html(live(answers=True), "decision", "capacity", "guarantee")
    assert "If a wrong answer costs 5 and withholding a right one 1, give an answer" in html
    assert not re.search(r"(?i)false[ -](alarm|positive|negative)|a miss\b|\bflag", html)
