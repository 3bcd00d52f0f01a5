"""The recalibrators of a matrix. One that is listed here reaches the report and the commands."""

from caliblab.calibrators.matrix.base import MatrixCalibrator
from caliblab.calibrators.matrix.blend import MatrixBlend
from caliblab.calibrators.matrix.isotonic import OneVsRestIsotonic
from caliblab.calibrators.matrix.temperature import SoftmaxTemperature

# Simplest first.
MATRIX_CALIBRATORS: dict[str, type[MatrixCalibrator]] = {
    kind.name: kind for kind in (SoftmaxTemperature, OneVsRestIsotonic, MatrixBlend)
}
