"""Seeded matrices for the tests of many classes. Only NumPy is imported."""

import numpy as np


def softmax(logits):
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def logit_sample(seed, rows=600, classes=4, temperature=1.8):
    """Labels, and logits whose true temperature is known."""
    rng = np.random.default_rng(seed)
    true = rng.normal(0, 2, (rows, classes))
    return (true + rng.gumbel(size=true.shape)).argmax(axis=1), true * temperature


def matrix_sample(seed, **options):
    labels, logits = logit_sample(seed, **options)
    return labels, softmax(logits)
