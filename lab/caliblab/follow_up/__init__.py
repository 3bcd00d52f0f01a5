"""Outcomes by a horizon, where some rows were not followed that long."""
