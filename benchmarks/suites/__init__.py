"""Each module has `cases(sample) -> Iterator[Case]`, and is found by its name."""
