"""Calibration over time."""
