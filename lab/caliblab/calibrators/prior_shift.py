"""Prior shift: rescale the odds from one prevalence to another."""

from __future__ import annotations

import math
from numbers import Real

from caliblab.calibrators.logistic import LogisticCalibrator
from caliblab.calibrators.maps import Curve
from caliblab.data.table import ScoreTable


def _log_odds(prevalence: float, name: str) -> float:
    if not isinstance(prevalence, Real) or not 0 < float(prevalence) < 1:
        raise ValueError(f"{name} must be a prevalence above 0 and below 1, got {prevalence!r}")
    return math.log(prevalence) - math.log1p(-float(prevalence))


class PriorShift(LogisticCalibrator):
    """Add one number to the log-odds, for a model that was trained on resampled data.

    With both `source` and `target`, it needs no fit.

    Parameters
    ----------
    source : float, optional
        The prevalence that the model was trained on. Without it, `fit` finds the shift that
        matches the calibration rows' prevalence, and moves on from there to any `target`.
    target : float, optional
        The prevalence where the model is used. By default, that of the calibration rows.

    Attributes
    ----------
    shift_ : float
        What is added to the log-odds.

    References
    ----------
    Elkan (2001). The foundations of cost-sensitive learning. IJCAI.

    Examples
    --------
    >>> PriorShift(source=0.5, target=0.1).predict([0.5, 0.9]).round(6)
    array([0.1, 0.5])
    """

    name = "prior_shift"
    label = "Prior shift"
    about = (
        "multiplies the odds by one number, so that the mean probability meets the prevalence. It "
        "suits a model trained on resampled data, and cannot change the ranking."
    )
    family = "shift"
    source: float | None = None
    target: float | None = None

    def __init__(self, source: float | None = None, target: float | None = None) -> None:
        self.source = source
        self.target = target
        given = self.get_params().items()
        known = {name: _log_odds(value, name) for name, value in given if value is not None}
        if len(known) == 2:
            self.map_ = Curve(1.0, 1.0, known["target"] - known["source"])
            self.logits_ = False

    def get_params(self, deep: bool = True) -> dict[str, float | None]:
        """The constructor's arguments, as scikit-learn's `clone` reads them.

        Parameters
        ----------
        deep : bool, default True
            Has no effect, since no argument is an estimator.

        Returns
        -------
        dict
            `source` and `target`.
        """
        return {"source": self.source, "target": self.target}

    def _fit(self, table: ScoreTable) -> Curve:
        if self.source is None and self.target is None:
            return super()._fit(table)

        def log_odds(prevalence: float | None) -> float:
            known = table.prevalence if prevalence is None else prevalence
            return _log_odds(known, "the calibration rows' share of positives")

        if self.source is not None:
            return Curve(1.0, 1.0, log_odds(self.target) - log_odds(self.source))
        onward = log_odds(self.target) - log_odds(None)
        fitted = super()._fit(table)
        return Curve(1.0, 1.0, fitted.c + onward, fitted.floors)

    @property
    def shift_(self) -> float:
        """What is added to the log-odds."""
        return self.map_.c

    def parameters(self) -> dict[str, float]:
        """The shift, by name."""
        return {"shift": self.shift_}
