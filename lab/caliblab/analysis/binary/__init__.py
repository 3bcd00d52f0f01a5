"""The study of a model with two classes."""
