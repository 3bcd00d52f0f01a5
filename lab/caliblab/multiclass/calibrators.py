"""The recalibrators of a matrix. One that is listed here reaches the report and the commands."""

from caliblab.multiclass.base import MatrixCalibrator
from caliblab.multiclass.isotonic import OneVsRestIsotonic
from caliblab.multiclass.temperature import SoftmaxTemperature

# Simplest first: the recommendation prefers earlier entries.
MATRIX_CALIBRATORS: dict[str, type[MatrixCalibrator]] = {
    kind.name: kind for kind in (SoftmaxTemperature, OneVsRestIsotonic)
}
