"""Statistics for one model's rows-by-classes matrix."""
