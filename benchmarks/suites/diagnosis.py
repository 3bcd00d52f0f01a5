"""Diagnosis without bins, and decision curves."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import relplot
from probcal import corp_reliability
from probcal import metrics as probcal
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix_at_thresholds

from benchmarks.harness import Case, Sample
from benchmarks.peers import Columns, plain_and_weighted
from caliblab.decisions.benefit import net_benefit
from caliblab.decisions.capacity import capacity_threshold
from caliblab.decisions.diagram import murphy_diagram
from caliblab.metrics.corp import corp
from caliblab.metrics.line import calibration_line
from caliblab.metrics.smooth import smooth_ece
from caliblab.uncertainty.spiegelhalter import spiegelhalter

THRESHOLDS = np.arange(1, 100) / 100


def cases(sample: Sample) -> Iterator[Case]:
    return plain_and_weighted(sample, _cases)


def _cases(data: Columns) -> Iterator[Case]:
    job = data.job
    peers = {"probcal": job(corp_reliability, bands=None)}
    yield Case("corp", job(corp), data.up_to(1_000_000, peers))

    peers = {"probcal": job(probcal.smooth_ece)}
    if data.weight is None:
        peers |= data.up_to(1_000_000, {"relplot": partial(relplot.smECE, data.p, data.y)})
    yield Case("smooth_ece", job(smooth_ece), peers)

    def probcal_line() -> object:
        return job(probcal.calibration_slope)(), job(probcal.calibration_intercept)()

    def regression() -> object:
        feature = logit(data.p.clip(5e-5, 1 - 5e-5))[:, None]
        return LogisticRegression(C=np.inf).fit(feature, data.y, data.weight)

    peers = {"probcal": probcal_line, "scikit-learn": regression}
    yield Case("calibration_line", job(calibration_line), data.up_to(1_000_000, peers))
    yield Case("spiegelhalter", job(spiegelhalter), {"probcal": job(probcal.spiegelhalter_z)})

    yield Case(
        "murphy_diagram",
        job(murphy_diagram, thresholds=THRESHOLDS),
        {"probcal": job(probcal.murphy_curve, thresholds=THRESHOLDS)},
    )
    # No peer has these two. Its counts at every threshold are the part that takes the time.
    counts = {"scikit-learn": job(confusion_matrix_at_thresholds)}
    yield Case("net_benefit", job(net_benefit, thresholds=THRESHOLDS), counts)
    yield Case("capacity_threshold", job(capacity_threshold, share=0.05), counts)
