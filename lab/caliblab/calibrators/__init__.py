"""Recalibrators. One that is listed here reaches the report, the commands and the page."""

from caliblab.calibrators.base import Calibrator
from caliblab.calibrators.isotonic import Isotonic
from caliblab.calibrators.temperature import Temperature

# Simplest first: the recommendation prefers earlier entries.
CALIBRATORS: dict[str, type[Calibrator]] = {kind.name: kind for kind in (Temperature, Isotonic)}
