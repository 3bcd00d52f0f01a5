"""The search for the one worst segment, with a p-value that allows for all the candidates.

Candidates come in blocks: the conditions on one feature, or on one pair of features. Within a block
they overlap, so the p-value of its maximum is found by resampling. The blocks then share the level
by a weighted Bonferroni rule, which counts every pair, whether or not the scan came to it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import combinations, product
from operator import and_
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices, totals
from caliblab.data.steps import Steps
from caliblab.rules.bins import MIN_ROWS, Bins
from caliblab.rules.conditions import Rule
from caliblab.segments.score_test import ScoreTest

# Shares of the level, by whether each condition is compound. Simple segments are few and easy to
# act on, so each gets far more than a complex one.
_SHARES = {(False,): 0.25, (True,): 0.15, (False, False): 0.45, (False, True): 0.15}
# These three trade time for power. None of them bears on false alarms.
_LEADING_FEATURES = 3  # the most suspect features, which are paired with every other
_SHORTLIST = 3  # the blocks whose best candidate is tested exactly
_DRAWS = 64
# These two choose among segments that say nearly the same. They do not enter any p-value.
_NEARLY = 0.95  # a single condition is preferred if it has this much of the largest z
_IF_MAJORITY = 0.8  # the score that counts for a condition that most rows meet
LARGEST_Z = 37.0  # its tail is the smallest that a float holds


class Conditions(NamedTuple):
    """A feature's simple or compound conditions, as sets of its bins."""

    bins: Bins
    sets: Floats
    compound: bool


Block = tuple[Conditions, ...]


class Candidate(NamedTuple):
    """One set of bins for each feature of a block, and that block's share of the level."""

    block: Block
    chosen: tuple[Floats, ...]
    share: float
    rivals: int  # the candidates of the block that are large enough
    z: float

    @property
    def inside(self) -> Bools:
        sides = zip(self.block, self.chosen, strict=True)
        return reduce(and_, ((chosen > 0).take(one.bins.codes) for one, chosen in sides))

    @property
    def rule(self) -> Rule:
        sides = zip(self.block, self.chosen, strict=True)
        return Rule(tuple(one.bins.condition(chosen) for one, chosen in sides))


def worst_candidate(features: Sequence[Bins], test: ScoreTest) -> Steps[Candidate | None]:
    """The candidate with the most evidence against it, and its exact z."""
    lists = {bins: _conditions(bins, test.rows) for bins in features}
    share = _shares(list(lists.values()))
    columns = test.rows, test.variance, test.centred_residual, test.raw_residual

    def best_of_blocks(*on: Bins) -> list[Candidate]:
        histograms = _histograms(on, *columns)
        blocks = [each for each in product(*(lists[bins] for bins in on)) if _kind(each) in share]
        found = (_best_in(block, histograms, share[_kind(block)], test) for block in blocks)
        return [candidate for candidate in found if candidate]

    singles: list[Candidate] = []
    for bins in features:
        singles += best_of_blocks(bins)
        yield
    singles.sort(key=_rough_log_p)
    leading = list(dict.fromkeys(one.block[0].bins for one in singles))[:_LEADING_FEATURES]
    others = singles[1:]
    for first, second in combinations(features, 2):
        if first in leading or second in leading:
            others += best_of_blocks(first, second)
            yield
    others.sort(key=_rough_log_p)
    # The best single condition is always tested, since it is the easiest to act on.
    tested = [one._replace(z=test.z(one.inside)) for one in (singles[:1] + others)[:_SHORTLIST]]
    if not tested:
        return None
    worst = min(tested, key=_rough_log_p)
    return tested[0] if abs(tested[0].z) >= _NEARLY * abs(worst.z) else worst


def _rough_log_p(candidate: Candidate) -> float:
    """By Bonferroni's bound, which is good enough for ranking."""
    return math.log(candidate.rivals / candidate.share) - candidate.z**2 / 2


def _conditions(bins: Bins, rows: Floats) -> list[Conditions]:
    count = totals(bins.codes, rows, bins.count)
    lists = []
    for compound, sets in ((False, bins.simple), (True, bins.compound)):
        if (large := _eligible(sets @ count, count.sum())).any():
            lists.append(Conditions(bins, sets[large], compound))
    return lists


def _eligible(rows: Floats, everyone: float, pair: bool = False) -> Bools:
    """Where a pair holds most of the rows, the fault is better told by those that it leaves out."""
    most = everyone / 2 if pair else everyone - MIN_ROWS
    return (rows >= MIN_ROWS) & (rows <= most)


def _kind(block: Block) -> tuple[bool, ...]:
    return tuple(sorted(one.compound for one in block))


def _shares(lists: list[list[Conditions]]) -> dict[tuple[bool, ...], float]:
    """The share of the level for one block of each kind. Over all blocks, they add up to 1."""
    number = Counter(one.compound for own in lists for one in own)
    simple, compound = number[False], number[True]
    blocks = {
        (False,): simple,
        (True,): compound,
        (False, False): math.comb(simple, 2),
        (False, True): simple * compound - sum(len(own) == 2 for own in lists),
    }
    present = {kind: _SHARES[kind] for kind, count in blocks.items() if count}
    return {kind: share / sum(present.values()) / blocks[kind] for kind, share in present.items()}


def _histograms(features: Sequence[Bins], *columns: Floats) -> Floats:
    """Each column's sum in each cell, which is one bin of each of one or two features."""
    shape = [bins.count for bins in features]
    cells = features[0].codes
    if len(features) == 2:
        cells = cells * shape[1] + features[1].codes
    sums = [totals(cells, column, math.prod(shape)) for column in columns]
    return np.array(sums).reshape(-1, *shape)


def _sums(block: Block, histograms: Floats) -> Floats:
    """From sums by cell, those of each candidate."""
    sums = histograms @ block[-1].sets.T
    return (block[0].sets @ sums if len(block) == 2 else sums).reshape(len(histograms), -1)


def _chosen(block: Block, candidate: int | Indices) -> tuple[Floats, ...]:
    places = np.unravel_index(candidate, [len(one.sets) for one in block])
    return tuple(one.sets[place] for one, place in zip(block, places, strict=True))


def _best_in(block: Block, histograms: Floats, share: float, test: ScoreTest) -> Candidate | None:
    """By a rough z, which takes a few operations for each candidate."""
    rows, variance, residual, raw_residual = _sums(block, histograms)
    large = _eligible(rows, test.all_rows, pair=len(block) == 2)
    if not large.any():
        return None
    part = variance / test.all_variance
    # Rows may stand apart from the curve because the model is right on them and wrong on the rest.
    score = np.minimum(np.abs(residual), 2 * np.abs(raw_residual))
    if len(block) == 1:  # a condition and its opposite are the same evidence; name the smaller
        score[rows > test.all_rows / 2] *= _IF_MAJORITY
    # Bernstein's term keeps a few surprising events from passing for a large z.
    squared = score**2 / (variance * (1 - part) + score / 3 + 1e-9)
    place = int(np.where(large, squared, -1).argmax())
    z = math.sqrt(max(squared[place], 0))
    best = Candidate(block, _chosen(block, place), share, int(np.count_nonzero(large)), z)
    if test.cluster is None:
        return best
    return best._replace(z=z / math.sqrt(test.design_effect(test.w * (best.inside - part[place]))))


def p_value(found: Candidate, test: ScoreTest, rng: np.random.Generator) -> float:
    """The chance of so large a z anywhere in the search, if the curve is right for every row.

    The block's maximum is resampled by importance (Naiman and Priebe, 2001): each draw makes one
    candidate exceed z, and counts all that then do. Bonferroni's bound, times the mean of one over
    that count, is the chance that any does. A few draws serve for a p-value however small.
    """
    block, z = found.block, min(abs(found.z), LARGEST_Z)
    tail = math.erfc(z / math.sqrt(2)) / 2
    if 2 * tail >= found.share:
        return 1.0
    histograms = _histograms([one.bins for one in block], test.rows, test.variance)
    rows, variance = _sums(block, histograms)
    cells = histograms[1]
    large = np.flatnonzero(_eligible(rows, test.all_rows, pair=len(block) == 2))
    deviation = np.sqrt((variance * (1 - variance / cells.sum())).clip(1e-12))

    def standardised(sums: Floats) -> Floats:
        overall = sums.reshape(_DRAWS, -1).sum(axis=1, keepdims=True)
        scores: Floats = (_sums(block, sums) - overall * (variance / cells.sum())) / deviation
        return scores

    forced, draw = rng.choice(large, _DRAWS), np.arange(_DRAWS)
    sides = _chosen(block, forced)
    members = sides[0] if len(block) == 1 else sides[0][:, :, None] * sides[1][:, None, :]
    correlation = standardised(members * cells) / deviation[forced, None]
    noise = standardised(rng.standard_normal(members.shape) * np.sqrt(cells))
    beyond = np.array([-NormalDist().inv_cdf(tail * u) for u in 1 - rng.random(_DRAWS)])
    scores = noise + correlation * (beyond - noise[draw, forced])[:, None]
    exceeding = np.count_nonzero(np.abs(scores[:, large]) >= z, axis=1).clip(1)
    return min(2 * tail * len(large) * float(np.mean(1 / exceeding)) / found.share, 1.0)
