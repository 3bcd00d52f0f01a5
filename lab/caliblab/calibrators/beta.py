"""Beta calibration (Kull, Silva Filho and Flach, 2017)."""

from caliblab.calibrators.logistic import LogisticCalibrator


class Beta(LogisticCalibrator):
    """Beta calibration: Platt scaling with one slope for low scores and another for high ones.

    The map is `sigmoid(a·ln p − b·ln(1 − p) + c)`, with the least log loss among a ≥ 0 and b ≥ 0.

    References
    ----------
    Kull, Silva Filho and Flach (2017). Beta calibration: a well-founded and easily implemented
    improvement on logistic calibration for binary classifiers. AISTATS.

    Examples
    --------
    >>> scores, outcomes = [0.1] * 4 + [0.5] * 4 + [0.9] * 5, [1, 0, 0, 0] + [1, 1, 0, 0] * 2 + [1]
    >>> Beta().fit(scores, outcomes).predict([0.1, 0.5, 0.9]).round(6)
    array([0.25, 0.5 , 0.6 ])
    """

    name = "beta"
    label = "Beta"
    about = (
        "is Platt scaling with one slope for low scores and another for high ones. It is kept "
        "from reversing the ranking."
    )
    family = "beta"

    def parameters(self) -> dict[str, float]:
        """The fitted a, b and c, by name."""
        return {"a": self.map_.a, "b": self.map_.b, "c": self.map_.c}
