"""The search for the one worst segment, with a p-value that allows for all the candidates.

Each candidate has a share of the level, and its *evidence* is that share over its own p-value. The
sum of the evidence is one over the harmonic mean p-value (Wilson, 2019). Unlike Bonferroni's rule,
this does not charge twice for candidates that overlap. Candidates come in blocks: the conditions on
one feature, or on one pair. Every pair has its share, whether or not the scan comes to it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations
from operator import and_
from typing import NamedTuple

import numpy as np

from caliblab.data.arrays import Bools, Floats, Indices, histograms_of
from caliblab.data.steps import Steps
from caliblab.rules.bins import MIN_ROWS, Bins
from caliblab.rules.conditions import Rule
from caliblab.segments.score_test import ScoreTest, Sums, cube
from caliblab.uncertainty.interval import LEVEL

# These divide the level, so they move power about and cannot raise false alarms. They are round
# numbers, and power on the development seed of benchmarks/segments.py is level around them.
_SHARE_OF_PAIRS = 1 / 2  # the rest is for conditions on one feature
_SHARE_OF_COMPOUNDS = 1 / 3  # of a feature's; the rest is for one limit or one value
_LEAST_SHARE_OF_SIDE = 0.1  # for segments that are too low, and for those that are too high
# These trade time for power. What they leave out adds no evidence.
_LEADING_FEATURES = 3  # the most suspect features, which are paired with every other
_LEAST_Z = {1: 2.0, 2: 3.0}  # of a suspect on one feature, and on two
_SHORTLIST = 5  # the blocks whose evidence is added up
# These choose among segments that say nearly the same.
_NEARLY = 0.1  # the part of its merit that a name may give up for being plainer: for a larger share
_IF_MODEL_IS_RIGHT = 1 / 4  # the aptness of rows that stand apart because the others are wrong
LARGEST_Z = 37.0  # its tail is the smallest that a float holds


class Worst(NamedTuple):
    """A segment and its rows, its z, and the p-value of the whole search."""

    rule: Rule
    inside: Bools
    z: float
    p_value: float


class _Conditions(NamedTuple):
    """A feature's conditions as sets of its bins, and their shares of the level."""

    bins: Bins
    sets: Floats
    shares: Floats


@dataclass(frozen=True, eq=False)
class _Block:
    """The suspect candidates on one or two features, each with a `z` over 0.

    Each holds a `part` of the rows, and the model's `own_gap` there is so many times the curve's.
    """

    sides: tuple[_Conditions, ...]
    numbers: Indices
    shares: Floats
    part: Floats
    own_gap: Floats
    z: Floats

    @cached_property
    def log_evidence(self) -> Floats:
        # Birnbaum's (1942) bound on Mills' ratio gives each p-value, and never underflows.
        mills = 2 / (self.z + np.sqrt(self.z**2 + 4))
        log_p = np.log(mills * math.sqrt(2 / math.pi)) - self.z**2 / 2
        return np.asarray(np.log(self.shares) - log_p)

    @cached_property
    def log_total(self) -> float:
        return _log_sum(self.log_evidence)

    @cached_property
    def merit(self) -> Floats:
        """The log of the evidence. What it has to spare counts only as far as it is apt.

        Many candidates can tell of one fault. An apt one is small, and the model itself errs on it.
        """
        aptness = np.sqrt(1 - self.part) * (self.own_gap.clip(0, 1) ** 2).clip(_IF_MODEL_IS_RIGHT)
        spare = (self.log_evidence + math.log(LEVEL)).clip(0)
        return np.asarray(self.log_evidence - spare * (1 - aptness))

    @cached_property
    def best(self) -> int:
        return int(self.merit.argmax())

    @cached_property
    def best_sets(self) -> list[tuple[Bins, Floats]]:
        places = np.unravel_index(self.numbers[self.best], [len(one.sets) for one in self.sides])
        return [(one.bins, one.sets[at]) for one, at in zip(self.sides, places, strict=True)]

    def best_rows(self) -> Bools:
        return reduce(and_, ((chosen > 0).take(bins.codes) for bins, chosen in self.best_sets))


def worst_segment(features: Sequence[Bins], test: ScoreTest) -> Steps[Worst | None]:
    """The candidate with the most evidence against it, unless none is even suspect."""
    blocks = (yield from _scan(features, test))[:_SHORTLIST]
    if not blocks:
        return None
    # The scan's z are rough. Those of a block are shrunk as far as its best one proves too large.
    exact = {}
    for block in blocks:
        exact[block] = test.z(block.best_rows())
        yield
    shrunk = {
        block: replace(block, z=block.z * min(abs(z) / block.z[block.best], 1))
        for block, z in exact.items()
    }
    p_value = harmonic_mean_p(np.concatenate([each.log_evidence for each in shrunk.values()]))
    merits = {block: each.merit[block.best] for block, each in shrunk.items()}
    most = max(merits.values())
    rivals = [block for block in blocks if merits[block] >= most - _NEARLY * abs(most)]
    named = max(rivals, key=lambda block: block.shares[block.best])
    rule = Rule(tuple(bins.condition(chosen) for bins, chosen in named.best_sets))
    return Worst(rule, named.best_rows(), exact[named], p_value)


def harmonic_mean_p(log_evidence: Floats) -> float:
    """The chance that L pieces of evidence add up to as much as these do, which is t.

    It is 1/t + ln(Lt)/t², the first two terms of the tail of the sum's Landau distribution.
    """
    log_t = min(max(_log_sum(log_evidence), 0), LARGEST_Z**2 / 2)
    mean_p = math.exp(-log_t)
    return min(mean_p + (math.log(len(log_evidence)) + log_t) * mean_p**2, 1.0)


def _log_sum(logs: Floats) -> float:
    return float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))


def _scan(features: Sequence[Bins], test: ScoreTest) -> Steps[list[_Block]]:
    """The most suspect block of one feature, which is easiest to act on; then the rest by rank."""
    pairs = math.comb(len(features), 2)
    share_of_one = (1 - _SHARE_OF_PAIRS if pairs else 1) / len(features)
    blocks: list[_Block] = []
    sides: list[_Conditions] = []
    for bins in features:
        histograms = _histograms([bins], test.columns)
        for kind in _kinds(bins, histograms[0], in_pairs=False):
            if block := _suspects((kind,), histograms, share_of_one * kind.shares.sum(), test):
                blocks.append(block)
        if kinds := _kinds(bins, histograms[0], in_pairs=True):
            sides.append(_joined(kinds))
        yield
    blocks.sort(key=lambda block: -block.log_total)
    leading = list(dict.fromkeys(block.sides[0].bins for block in blocks))[:_LEADING_FEATURES]
    for pair in combinations(sides, 2):
        if pair[0].bins in leading or pair[1].bins in leading:
            histograms = _histograms([one.bins for one in pair], test.columns)
            if block := _suspects(pair, histograms, _SHARE_OF_PAIRS / pairs, test):
                blocks.append(block)
            yield
    return blocks[:1] + sorted(blocks[1:], key=lambda block: -block.log_total)


def _histograms(features: Sequence[Bins], columns: Sums) -> Floats:
    """Each column's sum in each cell, which is one bin of each of one or two features."""
    shape, cells = [bins.count for bins in features], features[0].codes
    if len(features) == 2:
        cells = cells * shape[1] + features[1].codes
    return histograms_of(cells, columns, math.prod(shape)).reshape(-1, *shape)


def _kinds(bins: Bins, rows: Floats, in_pairs: bool) -> list[_Conditions]:
    """A feature's simple conditions and its compound ones, if any. Their shares add up to 1."""
    everyone = rows.sum()
    simple, compound = (
        sets[_is_large(sets @ rows, everyone)] for sets in bins.candidates(in_pairs)
    )
    share = _SHARE_OF_COMPOUNDS if len(compound) else 0
    return [
        _Conditions(bins, sets, np.full(len(sets), of_kind / len(sets)))
        for sets, of_kind in ((simple, 1 - share), (compound, share))
        if len(sets)
    ]


def _joined(kinds: list[_Conditions]) -> _Conditions:
    bins, sets, shares = zip(*kinds, strict=True)
    return _Conditions(bins[0], np.vstack(sets), np.concatenate(shares))


def _is_large(rows: Floats, everyone: float) -> Bools:
    return (rows >= MIN_ROWS) & (rows <= everyone - MIN_ROWS)


def _suspects(
    sides: tuple[_Conditions, ...], histograms: Floats, share: float, test: ScoreTest
) -> _Block | None:
    """Those candidates of a block, which has this share of the level, whose z is notable."""
    by_candidate = histograms @ sides[-1].sets.T
    if len(sides) == 2:
        by_candidate = sides[0].sets @ by_candidate
    sums = Sums(*by_candidate.reshape(len(histograms), -1))
    eligible = _is_large(sums.rows, test.all_rows)
    numbers, z = test.rough_z(sums, eligible, _LEAST_Z[len(sides)])
    if not len(numbers):
        return None
    # Large candidates repeat the evidence of small ones, their opposites, so they get less.
    part = sums.rows / test.all_rows
    smallness = cube(1 - part) * eligible
    shares = reduce(np.outer, (one.shares for one in sides)).ravel() * smallness
    # A segment with too many events raises the count of all rows, which its own test leaves out.
    upward = min(max(test.lean, _LEAST_SHARE_OF_SIDE), 1 - _LEAST_SHARE_OF_SIDE)
    shares = shares[numbers] * (share / shares.sum()) * 2 * np.where(z > 0, upward, 1 - upward)
    own_gap = sums.raw_residual[numbers] / sums.residual[numbers]
    block = _Block(sides, numbers, shares, part[numbers], own_gap, np.abs(z))
    if test.cluster is None:
        return block
    effect = test.inflation(test.contrast(block.best_rows()))
    return replace(block, z=block.z / math.sqrt(effect))
