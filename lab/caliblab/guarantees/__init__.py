"""Promises about decisions: a threshold with a guaranteed error, and prediction sets."""
