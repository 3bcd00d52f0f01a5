"""Moved to `variance.weights`."""

from caliblab.variance.weights import class_units as class_units
