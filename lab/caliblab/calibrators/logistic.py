"""What the recalibrators that are fitted by logistic regression share."""

from typing import ClassVar

from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.maps import Curve
from caliblab.data.table import ScoreTable
from caliblab.metrics.logistic import Family, fit_logistic


class LogisticCalibrator(Calibrator):
    """The curve of one family that minimises log loss."""

    family: ClassVar[Family]

    map_: Curve
    separated_: bool = False  # log loss had no minimum, so smoothed outcomes were fitted

    def _fit(self, table: ScoreTable) -> Curve:
        a, b, c, floors, self.separated_ = fit_logistic(table, self.family)
        return Curve(a, b, c, floors)

    def caveat(self) -> str:
        """A sentence if the classes were separated or the map does not rise, or else nothing."""
        if self.separated_:
            return (
                "The calibration rows hold one class, or the score separates their classes, so no "
                "best fit exists: the outcomes were smoothed to keep this one finite."
            )
        if self.map_.decreases:
            return "The fitted map reverses the ranking: higher scores had fewer positives."
        if not self.map_.keeps_order:
            return "The fitted map is flat: higher scores did not have more positives."
        return ""
