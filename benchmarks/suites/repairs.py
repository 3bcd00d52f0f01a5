"""Each recalibrator: fit a map on the rows, then predict with it as if the scores were new."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import probcal
from scipy.optimize import isotonic_regression
from scipy.special import logit
from sklearn.calibration import _SigmoidCalibration, _TemperatureScaling
from sklearn.isotonic import IsotonicRegression
from venn_abers import VennAbers

from benchmarks.harness import Case, Job, Sample
from benchmarks.peers import Columns, plain_and_weighted
from caliblab.calibrators import CALIBRATORS


def cases(sample: Sample) -> Iterator[Case]:
    yield from plain_and_weighted(sample, _cases)
    if sample.shape == "full":
        worst = _isotonic(_worst_case(len(sample.y)))
        yield Case("isotonic, PAVA's worst case", worst.ours, worst.peers)


def _worst_case(rows: int) -> Columns:
    """Rates that rise all the way, then one heavy negative that undoes them one by one."""
    rate = np.linspace(0.1, 0.9, (rows - 1) // 2)
    weight = np.append(np.column_stack([rate, 1 - rate]), float(rows))
    y = np.append(np.tile([1, 0], len(rate)), 0)
    order = np.random.default_rng(0).permutation(len(y))
    return Columns(y[order], np.append(rate.repeat(2), 1.0)[order], weight[order])


def _repair(data: Columns, make: Callable[[], Any], predict: str = "predict") -> Job:
    return lambda: getattr(make().fit(data.p, data.y, data.weight), predict)(data.p)


def _isotonic(data: Columns) -> Case:
    def scipy() -> object:
        # SciPy takes rows in order and knows no ties, so they are sorted and pooled for it.
        scores, group = np.unique(data.p, return_inverse=True)
        total = np.bincount(group, data.weight)
        hits = np.bincount(group, data.y if data.weight is None else data.y * data.weight)
        fit = isotonic_regression(hits / total, weights=total)
        starts = fit.blocks[:-1]
        return fit.x[starts][scores[starts[1:]].searchsorted(data.p, "right")]

    slower = {
        "scikit-learn": _repair(data, partial(IsotonicRegression, out_of_bounds="clip")),
        "probcal": _repair(data, probcal.IsotonicCalibrator, "predict_proba"),
    }
    peers = {"scipy": scipy, **data.up_to(1_000_000, slower)}
    return Case("isotonic", _repair(data, CALIBRATORS["isotonic"]), peers)


def _cases(data: Columns) -> Iterator[Case]:
    def on_logits(make: Callable[[], Any]) -> Job:
        """These are what `CalibratedClassifierCV` runs, timed without its overhead."""

        def run() -> object:
            feature = logit(data.p.clip(5e-5, 1 - 5e-5))
            return make().fit(feature, data.y, data.weight).predict(feature)

        return run

    def by_probcal(make: Callable[[], Any], rows: int = 1_000_000) -> dict[str, Job]:
        return data.up_to(rows, {"probcal": _repair(data, make, "predict_proba")})

    def offset() -> object:
        shift = probcal.LogitOffset(target_mean=float(np.average(data.y, weights=data.weight)))
        return shift.fit(data.p, sample_weight=data.weight).transform(data.p)

    def venn_abers() -> object:
        columns = np.column_stack([1 - data.p, data.p])
        return VennAbers().fit(columns, data.y).predict_proba(columns)

    peers = {
        "temperature": by_probcal(probcal.TemperatureCalibrator)
        | data.up_to(1_000_000, {"scikit-learn": on_logits(_TemperatureScaling)}),
        "prior_shift": data.up_to(1_000_000, {"probcal": offset}),
        "platt": by_probcal(probcal.PlattCalibrator)
        | data.up_to(1_000_000, {"scikit-learn": on_logits(_SigmoidCalibration)}),
        "beta": by_probcal(probcal.BetaCalibrator),
        "blend": by_probcal(probcal.CalibratorSelector, 100_000),
        "venn_abers": by_probcal(probcal.VennAbersCalibrator, 100_000)
        | (data.up_to(20_000, {"venn-abers": venn_abers}) if data.weight is None else {}),
    }
    for name, others in peers.items():
        yield Case(name, _repair(data, CALIBRATORS[name]), others)
    yield _isotonic(data)
