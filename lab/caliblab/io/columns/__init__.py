"""Which column is which, and from their cells to predictions."""
