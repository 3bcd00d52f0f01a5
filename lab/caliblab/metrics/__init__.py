"""Statistics of a score table. NumPy only, no I/O."""
