"""A printed threshold gives the printed result, and a sum of weights is not called rows."""

import re

import numpy as np
import pytest

import caliblab as cl
from caliblab.data import spelling
from caliblab.multiclass.costs import as_costs
from caliblab.render.view import View
from render_support import sections_html
from support import sample

# Scores that crowd against 0 and 1, as those of naive Bayes do.
Y, _MILD = sample(0, 4000)
P = 1 / (1 + (1 / _MILD - 1) ** 6)


def shown(section, scores=P, **options):
    report = cl.analyze(Y, scores, **options)
    html = sections_html(View(report.analysis, report.settings), section)
    return re.sub("<[^>]+>", " ", html.replace("</tr>", "\n")).replace(",", "")


def test_a_threshold_has_the_digits_that_its_scores_need():
    scores = np.array([0.0018, 0.0019, 0.99997, 0.99998, 1.0])
    assert spelling.threshold(0.00184, scores, inclusive=True) == "0.00184"
    assert spelling.threshold(1 / 3, np.array([0.2, 1 / 3])) == "0.3334"
    assert spelling.threshold(0.999975, scores) == "0.999975"
    assert spelling.threshold(1 / 6, scores) == "0.1667"
    assert spelling.threshold(-2.5, scores) == "−2.5000"


@pytest.mark.parametrize("split", [None, np.arange(len(Y)) % 2 == 0], ids=["cross-fitted", "split"])
@pytest.mark.parametrize("cost_fn", [0.05, 1, 20])
def test_a_repairs_raw_threshold_flags_what_its_row_says(split, cost_fn):
    text = shown("decision", cost_fn=cost_fn, calibration=split, methods="temperature")
    row = re.search(
        r"^ *Temperature +(\d+).*(?<!flags) (\S+) +(?:the saved repair flags (\d+) +)?$", text, re.M
    )
    judged = P if split is None else P[~split]
    assert (judged >= float(row[2])).sum() == int(row[3] or row[1])


@pytest.mark.parametrize("share", [0.01, 0.05, 0.3])
def test_the_threshold_for_a_capacity_flags_what_is_said(share):
    start, rows = re.search(
        r"from +(\S+) +up. That is (\d+)", shown("capacity", capacity=share)
    ).groups()
    assert (float(start) <= P).sum() == int(rows)


@pytest.mark.parametrize("formula", ["f1", "50*fp + fn"])
def test_a_measures_threshold_flags_the_rows_that_it_was_chosen_for(formula):
    printed = re.search(r"scores above (\S+)\. ", shown("measures", formula=formula))[1]
    assert (float(printed) < P).sum() == (cl.best_threshold(Y, P, formula).threshold < P).sum()


@pytest.mark.parametrize("delta", [0.2, 0.49999])
def test_a_bands_ends_hold_the_rows_that_are_said(delta):
    scores, said = P.round(6), r"from (\S+) to (\S+) to a person and that is +(\d+)"
    low, high, rows = map(float, re.search(said, shown("ambiguity", scores, delta=delta)).groups())
    assert ((low <= scores) & (scores <= high)).sum() == rows


@pytest.mark.parametrize("section", ["ambiguity", "capacity", "decision"])
def test_weights_are_not_called_rows(section):
    text = shown(section, sample_weight=1 + 20 * _MILD)
    assert "weight" in text
    assert not re.search(r"\d rows", text)


@pytest.mark.parametrize("formula", ["abs(fp-fn)", "-abs(fp-fn)", "abs(precision-recall)"])
def test_a_balance_has_no_direction(formula):
    assert "No clear direction" in shown("measures", formula=formula)


def test_a_decimal_comma_or_a_blank_in_a_cost_matrix_is_refused():
    assert as_costs("0, 2; 3,0", ["a", "b"]).tolist() == [[0, 2], [3, 0]]
    for text in ("0 0,5 1", "0 0,5; 1 0", "0,,2; 3,0"):
        with pytest.raises(ValueError, match="a cost must be a number"):
            as_costs(text, ["a", "b"])
