"""Pooling on a data frame's own engine, and its SQL."""
