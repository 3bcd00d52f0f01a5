"""The sections for two classes alone."""
