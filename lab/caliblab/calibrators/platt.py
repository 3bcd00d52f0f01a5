"""Platt scaling: a line on the logit."""

from caliblab.calibrators.logistic import LogisticCalibrator


class Platt(LogisticCalibrator):
    """`sigmoid(slope · logit(p) + intercept)`, with the line that minimises log loss.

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
        return self.map_.a

    @property
    def intercept_(self) -> float:
        return self.map_.c

    def parameters(self) -> dict[str, float]:
        return {"slope": self.slope_, "intercept": self.intercept_}
