"""Predictions and settings in, a report out."""
