"""Rows and their columns, the checks on them, and the score table that statistics read."""
