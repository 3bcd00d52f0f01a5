"""Where a model is wrong: the search for faulty segments of the rows."""
