"""The sections for many classes alone."""
