"""The sections for one model with many classes."""
