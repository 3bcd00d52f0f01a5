"""Goes when its users import these from omnibus.py."""

from caliblab.uncertainty.omnibus import calibration_test as calibration_test
from caliblab.uncertainty.omnibus import calibration_test_of as calibration_test_of
