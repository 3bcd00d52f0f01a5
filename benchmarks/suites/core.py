"""Binned errors, proper scores, AUC and the cost decision, plain and weighted."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from probcal import metrics as probcal
from probcal import reliability_binned
from sklearn import metrics as sklearn
from sklearn.calibration import calibration_curve

from benchmarks.harness import Case, Sample
from benchmarks.peers import Columns, plain_and_weighted
from caliblab.decisions.cost import decide
from caliblab.metrics.binned import ece, mce, reliability_table
from caliblab.metrics.scores import auc, brier_score, log_loss, murphy


def cases(sample: Sample) -> Iterator[Case]:
    return plain_and_weighted(sample, _cases)


def _cases(data: Columns) -> Iterator[Case]:
    job = data.job
    for binning, strategy in (("uniform", "width"), ("quantile", "mass")):
        bins = {"n_bins": 10, "strategy": strategy}
        peers = {"probcal": job(reliability_binned, **bins)}
        if data.weight is None:
            peers["scikit-learn"] = partial(
                calibration_curve, data.y, data.p, n_bins=10, strategy=binning
            )
        yield Case(f"reliability_table, {binning}", job(reliability_table, binning=binning), peers)
        yield Case(
            f"ece, {binning}", job(ece, binning=binning), {"probcal": job(probcal.ece, **bins)}
        )
    yield Case(
        "mce", job(mce), {"probcal": job(probcal.ece, n_bins=10, strategy="width", norm="max")}
    )
    yield Case(
        "brier_score",
        job(brier_score),
        {"probcal": job(probcal.brier_score), "scikit-learn": job(sklearn.brier_score_loss)},
    )
    yield Case(
        "log_loss",
        job(log_loss),
        {"probcal": job(probcal.log_loss), "scikit-learn": job(sklearn.log_loss)},
    )
    # probcal decomposes over ten bins, which is less work than over every distinct score.
    yield Case("murphy", job(murphy), {"probcal": job(probcal.murphy_decomposition)})
    yield Case("auc", job(auc), {"scikit-learn": job(sklearn.roc_auc_score)})

    def confusion() -> object:
        flagged = (data.p > 1 / 6).astype(np.intp)
        return sklearn.confusion_matrix(data.y, flagged, sample_weight=data.weight)

    yield Case("decide", job(decide), {"scikit-learn": confusion})
