"""Artifacts, calibrator files, and a file with a new column."""
