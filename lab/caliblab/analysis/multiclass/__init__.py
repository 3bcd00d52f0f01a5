"""The study of a model with many classes."""
