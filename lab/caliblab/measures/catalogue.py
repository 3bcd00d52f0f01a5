"""The built-in measures. Their properties are derived on paper, so that they can test inference."""

from typing import Any

import numpy as np

from caliblab.data.arrays import Floats
from caliblab.measures.measure import BinaryMeasure, Function

# Every name and alias, in lower case. `register_measure` adds to it.
MEASURES: dict[str, BinaryMeasure] = {}


def add(measure: BinaryMeasure) -> None:
    MEASURES.update(dict.fromkeys((measure.name, *measure.aliases), measure))


def _built_in(names: str, note: str, fn: Function, **properties: Any) -> None:
    name, *aliases = names.split()
    add(BinaryMeasure(name=name, aliases=tuple(aliases), note=note, fn=fn, **properties))


# These two avoid products of counts, which large weights would overflow.
def _mcc(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    positives, negatives = tp + fn, fp + tn
    balance = positives / (tp + fp) * (negatives / (fn + tn))
    return (tp / positives - fp / negatives) * np.sqrt(balance)


def _kappa(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    rows = tp + fp + fn + tn
    tp, fp, fn, tn = tp / rows, fp / rows, fn / rows, tn / rows
    return 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


_built_in(
    "recall sensitivity tpr hit_rate",
    "The share of positives that are flagged.",
    lambda tp, fp, fn, tn: tp / (tp + fn),
    linear=((1, 0, 0, 0), (1, 0, 1, 0)),
    skew_invariant=True,
)
_built_in(
    "specificity tnr selectivity",
    "The share of negatives that are left alone.",
    lambda tp, fp, fn, tn: tn / (fp + tn),
    linear=((0, 0, 0, 1), (0, 1, 0, 1)),
    skew_invariant=True,
    tn_dependent_at_zero=True,
)
_built_in(
    "fnr miss_rate",
    "The false-negative rate: the share of positives that are missed.",
    lambda tp, fp, fn, tn: fn / (tp + fn),
    linear=((0, 0, 1, 0), (1, 0, 1, 0)),
    skew_invariant=True,
    greater_is_better=False,
)
_built_in(
    "fpr fall_out",
    "The false-positive rate: the share of negatives that are flagged.",
    lambda tp, fp, fn, tn: fp / (fp + tn),
    linear=((0, 1, 0, 0), (0, 1, 0, 1)),
    skew_invariant=True,
    tn_dependent_at_zero=True,
    greater_is_better=False,
)
_built_in(
    "precision ppv",
    "The share of flagged rows that are positive.",
    lambda tp, fp, fn, tn: tp / (tp + fp),
    linear=((1, 0, 0, 0), (1, 1, 0, 0)),
)
_built_in(
    "npv negative_predictive_value",
    "The share of unflagged rows that are negative.",
    lambda tp, fp, fn, tn: tn / (fn + tn),
    linear=((0, 0, 0, 1), (0, 0, 1, 1)),
    tn_dependent_at_zero=True,
)
_built_in(
    "fdr false_discovery_rate",
    "The false-discovery rate: the share of flagged rows that are negative.",
    lambda tp, fp, fn, tn: fp / (tp + fp),
    linear=((0, 1, 0, 0), (1, 1, 0, 0)),
    greater_is_better=False,
)
_built_in(
    "for false_omission_rate",
    "The false-omission rate: the share of unflagged rows that are positive.",
    lambda tp, fp, fn, tn: fn / (fn + tn),
    linear=((0, 0, 1, 0), (0, 0, 1, 1)),
    tn_dependent_at_zero=True,
    greater_is_better=False,
)
_built_in(
    "f1 dice f_measure f1_score",
    "The harmonic mean of precision and recall.",
    lambda tp, fp, fn, tn: tp / (tp + (fp + fn) / 2),
    linear=((1, 0, 0, 0), (1, 0.5, 0.5, 0)),
)
_built_in(
    "f2",
    "The F-score that leans towards recall.",
    lambda tp, fp, fn, tn: tp / (tp + (fp + 4 * fn) / 5),
    linear=((1, 0, 0, 0), (1, 0.2, 0.8, 0)),
)
_built_in(
    "f0.5 f05",
    "The F-score that leans towards precision.",
    lambda tp, fp, fn, tn: tp / (tp + (4 * fp + fn) / 5),
    linear=((1, 0, 0, 0), (1, 0.8, 0.2, 0)),
)
_built_in(
    "jaccard iou csi tanimoto threat_score",
    "Rows both flagged and positive, as a share of those that are either.",
    lambda tp, fp, fn, tn: tp / (tp + fp + fn),
    linear=((1, 0, 0, 0), (1, 1, 1, 0)),
)
_built_in(
    "label_accuracy accuracy accuracy_labelwise",
    "The share of yes-or-no predictions that are right.",
    lambda tp, fp, fn, tn: (tp + tn) / (tp + fp + fn + tn),
    linear=((1, 0, 0, 1), (1, 1, 1, 1)),
    tn_dependent_at_zero=True,
)
_built_in(
    "error_rate hamming_loss",
    "The share of yes-or-no predictions that are wrong.",
    lambda tp, fp, fn, tn: (fp + fn) / (tp + fp + fn + tn),
    linear=((0, 1, 1, 0), (1, 1, 1, 1)),
    tn_dependent_at_zero=True,
    greater_is_better=False,
)
_built_in(
    "balanced_accuracy ba",
    "The mean of recall and specificity.",
    lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (fp + tn)) / 2,
    skew_invariant=True,
    tn_dependent_at_zero=True,
)
_built_in(
    "gmean g_mean geometric_mean",
    "The geometric mean of recall and specificity.",
    lambda tp, fp, fn, tn: np.sqrt(tp / (tp + fn) * (tn / (fp + tn))),
    skew_invariant=True,
)
_built_in(
    "informedness youden_j bookmaker",
    "Youden's J: recall plus specificity, less 1.",
    lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (fp + tn),
    skew_invariant=True,
    tn_dependent_at_zero=True,
)
_built_in(
    "markedness deltap",
    "Precision plus negative predictive value, less 1.",
    lambda tp, fp, fn, tn: tp / (tp + fp) - fn / (fn + tn),
    tn_dependent_at_zero=True,
)
_built_in(
    "mcc matthews phi",
    "Matthews' correlation between the predictions and the outcomes.",
    _mcc,
    tn_dependent_at_zero=True,
)
_built_in(
    "kappa cohen_kappa",
    "Cohen's agreement between predictions and outcomes, beyond chance.",
    _kappa,
    tn_dependent_at_zero=True,
)
_built_in(
    "fowlkes_mallows fm",
    "The geometric mean of precision and recall.",
    lambda tp, fp, fn, tn: np.sqrt(tp / (tp + fp) * (tp / (tp + fn))),
)

BUILT_IN = {measure.name: measure for measure in MEASURES.values()}
