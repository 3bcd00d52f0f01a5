"""Prediction sets, against the definition of a conformal p-value."""

import numpy as np
import pandas as pd
import pytest

from caliblab.guarantees.sets import PredictionSets


def sample(rows, seed=0, prior=(0.6, 0.6, 0.3, 0.05)):
    rng = np.random.default_rng(seed)
    matrix = rng.dirichlet(prior, rows)
    return matrix, (matrix.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("rows", [5, 9, 19, 200])
@pytest.mark.parametrize("decimals", [2, 15])
def test_a_class_is_in_the_set_if_its_conformal_p_value_exceeds_a_tenth(by_class, rows, decimals):
    (matrix, labels), (new, _) = sample(rows), sample(300, 1)
    matrix, new = matrix.round(decimals), new.round(decimals)
    held = PredictionSets(0.9, by_class).fit(matrix, labels).predict(new)
    own = matrix[np.arange(rows), labels]
    for k in range(4):
        pool = own[labels == k] if by_class else own
        rank = (pool <= new[:, [k]]).sum(axis=1) + 1
        assert (held[:, k] == (10 * rank > len(pool) + 1)).all()


def test_leaving_each_row_out_covers_exactly_the_promised_share():
    matrix, labels = sample(50)
    covered = [
        PredictionSets(0.8)
        .fit(np.delete(matrix, row, 0), np.delete(labels, row))
        .predict(matrix[[row]])[0, labels[row]]
        for row in range(50)
    ]
    assert sum(covered) == 40


def test_by_class_covers_a_rare_class_that_the_common_threshold_does_not():
    (matrix, labels), (new, truth) = sample(20_000), sample(20_000, 1)
    common, own = (PredictionSets(0.9, by).fit(matrix, labels).predict(new) for by in (False, True))
    assert common[truth == 3, 3].mean() < 0.85
    assert own[truth == 3, 3].mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("by_class", [False, True])
def test_counts_logits_and_frames(by_class):
    (matrix, labels), (new, _) = sample(300), sample(100, 1)
    counts, sets = np.arange(300) % 3, PredictionSets(0.9, by_class)
    wanted = sets.fit(matrix.repeat(counts, 0), labels.repeat(counts)).predict(new)
    assert (sets.fit(matrix, labels, counts, weights_are_counts=True).predict(new) == wanted).all()
    sets.fit(np.log(matrix) + 3, labels, counts, logits=True, weights_are_counts=True)
    assert (sets.predict(np.log(new)) == wanted).all()
    names = np.array([*"abcd"])
    sets.fit(pd.DataFrame(matrix, columns=names), names[labels], counts, weights_are_counts=True)
    assert (sets.predict(pd.DataFrame(new, columns=names)[[*"dcba"]]) == wanted).all()


def test_refusals():
    matrix, labels = sample(30)
    with pytest.raises(ValueError, match="importance weights"):
        PredictionSets().fit(matrix, labels, np.arange(30))
    with pytest.raises(ValueError, match="coverage must be a number above 0 and below 1"):
        PredictionSets(90)
    with pytest.raises(ValueError, match="must be fitted"):
        PredictionSets().predict(matrix)
