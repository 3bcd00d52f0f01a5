import aggmetrics
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from caliblab import IndicatorMatrix
from caliblab.measures.aggregation import AVERAGES
from caliblab.measures.catalogue import BUILT_IN
from caliblab.measures.thresholds import best_threshold
from support import sample

SHAPES = {"binary": (2, (2, 90)), "multiclass": (5, (2, 90)), "multilabel": (2, (2, 90, 6))}


def drawn(task):
    classes, shape = SHAPES[task]
    return np.random.default_rng(0).integers(classes, size=shape)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("task", SHAPES)
def test_every_built_in_matches_aggmetrics(task, average):
    ours, theirs = (
        kind(*drawn(task), task) for kind in (IndicatorMatrix, aggmetrics.IndicatorMatrix)
    )
    for name in BUILT_IN:
        expected = theirs.compute(name, average)
        assert ours.compute(name, average) == pytest.approx(expected, nan_ok=True), name


@pytest.mark.parametrize("average", AVERAGES)
def test_weighted_multilabel_matches_scikit_learn(average):
    truth, guess = drawn("multilabel")
    weight = np.random.default_rng(1).random(len(truth))
    options = {"average": average.replace("exemplar", "samples"), "zero_division": 0}
    matrix = IndicatorMatrix(truth, guess, sample_weight=weight)
    for name in ("precision", "recall", "f1", "jaccard"):
        expected = getattr(metrics, f"{name}_score")(truth, guess, sample_weight=weight, **options)
        assert matrix.compute(name, average, undefined="zero") == pytest.approx(expected)


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_text_series_match_scikit_learn(dtype):
    truth, guess = np.array(list("edcba"))[drawn("multiclass")]
    matrix = IndicatorMatrix(pd.Series(truth, dtype=dtype), pd.Series(guess, dtype=dtype))
    assert matrix.per_class("f1") == pytest.approx(metrics.f1_score(truth, guess, average=None))


@pytest.mark.parametrize(
    ("name", "score"), [("mcc", metrics.matthews_corrcoef), ("kappa", metrics.cohen_kappa_score)]
)
def test_the_best_value_is_scikit_learns_at_that_threshold(name, score):
    y, p = sample(0)
    found = best_threshold(y, p, name)
    assert found.value == pytest.approx(score(y, p > found.threshold))
