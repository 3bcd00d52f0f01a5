"""Recalibrators. One that is listed here reaches the report, the commands and the page."""

from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.beta import Beta
from caliblab.calibrators.blend import Blend
from caliblab.calibrators.isotonic import Isotonic
from caliblab.calibrators.platt import Platt
from caliblab.calibrators.prior_shift import PriorShift
from caliblab.calibrators.temperature import Temperature
from caliblab.calibrators.venn_abers import VennAbers

# Simplest first.
CALIBRATORS: dict[str, type[Calibrator]] = {
    kind.name: kind for kind in (Temperature, PriorShift, Platt, Beta, Isotonic, VennAbers, Blend)
}
