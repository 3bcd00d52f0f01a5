"""Platt scaling: a line on the logit."""

from caliblab.calibrators.logistic import LogisticCalibrator


class Platt(LogisticCalibrator):
    """Platt scaling: `sigmoid(slope · logit(p) + intercept)`, with the least log loss.

    Attributes
    ----------
    slope_, intercept_ : float
        The fitted line. Calibrated scores have a slope of 1 and an intercept of 0.

    References
    ----------
    Platt (1999). Probabilistic outputs for support vector machines and comparisons to regularized
    likelihood methods. Advances in Large Margin Classifiers.

    Examples
    --------
    >>> fitted = Platt().fit([0.5] * 4 + [0.9] * 4, [1, 0, 0, 0, 1, 1, 0, 0])
    >>> fitted.predict([0.5, 0.9]).round(6)
    array([0.25, 0.5 ])
    """

    name = "platt"
    label = "Platt"
    about = (
        "fits a slope and an intercept on the log-odds, so it corrects both confidence and a "
        "general lean."
    )
    family = "line"

    @property
    def slope_(self) -> float:
        """What the log-odds are multiplied by."""
        return self.map_.a

    @property
    def intercept_(self) -> float:
        """What is then added to them."""
        return self.map_.c

    def parameters(self) -> dict[str, float]:
        """The slope and the intercept, by name."""
        return {"slope": self.slope_, "intercept": self.intercept_}
