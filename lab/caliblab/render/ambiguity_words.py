"""A band's thresholds in words, for the page and the terminal."""

from caliblab.data import spelling
from caliblab.data.table import PooledTable
from caliblab.decisions.referral import Referral


def brief_threshold(rows: PooledTable, probability: float, *, inclusive: bool = False) -> str:
    """With the digits that keep its rows, and no zeros after them."""
    spelled = spelling.threshold(probability, rows.score, inclusive=inclusive)
    return spelled if "e" in spelled else spelled.rstrip("0").rstrip(".")


def band_ends(rows: PooledTable, band: Referral) -> str:
    low, high = brief_threshold(rows, band.low, inclusive=True), brief_threshold(rows, band.high)
    return f"{low} to {high}"
