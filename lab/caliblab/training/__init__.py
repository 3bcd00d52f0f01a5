"""Offline models and studies behind `build_artifacts.py`. They need the `train` extra."""
