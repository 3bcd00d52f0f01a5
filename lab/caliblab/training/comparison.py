"""Do two models differ in ambiguous mass, or in AUC, on the same folds?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.stats import rankdata, wilcoxon
from sklearn.model_selection import StratifiedKFold

from caliblab.data.arrays import Floats
from caliblab.data.checks import check_count
from caliblab.data.table import score_table
from caliblab.metrics.ambiguity import mass_of
from caliblab.metrics.scores import auc_of
from caliblab.training.dataset import Dataset
from caliblab.training.models import SEED, Models, fit_and_score

MAX_FOLDS = 100


@dataclass(frozen=True)
class PairedTest:
    """Two-sided Wilcoxon signed-rank test. The p-value and effect are NaN if no fold differs.

    `effect_size` is the rank-biserial correlation: +1 if the first model is higher on every fold
    that differs, and −1 if it is lower.
    """

    first_mean: float
    second_mean: float
    p_value: float
    effect_size: float


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    tests: Mapping[str, PairedTest]  # by measure


def paired_test(first: Floats, second: Floats) -> PairedTest:
    # Equal differences must tie, however their subtractions rounded.
    differences = (first - second).round(12)
    differences = differences[differences != 0]
    p_value = effect = math.nan
    if len(differences):
        ranks = rankdata(np.abs(differences))
        p_value = float(wilcoxon(differences).pvalue)
        effect = float(np.sum(ranks * np.sign(differences)) / ranks.sum())
    return PairedTest(float(first.mean()), float(second.mean()), p_value, effect)


def compare_on_folds(models: Models, data: Dataset, folds: int, delta: float) -> list[Comparison]:
    """Every pair of models, retrained and measured on each stratified fold."""
    check_count(folds, "folds", 2, min(MAX_FOLDS, data.rarest))
    mass, auc = ({name: np.empty(folds) for name in models} for _ in range(2))
    splits = StratifiedKFold(folds, shuffle=True, random_state=SEED).split(
        data.features, data.outcome
    )
    for fold, (train, rows) in enumerate(splits):
        test, progress = data.take(rows), f"{data.source.title}, fold {fold + 1} of {folds}"
        for name, score in fit_and_score(models, data.take(train), test.features, progress).items():
            table = score_table(test.outcome, score).pooled()
            mass[name][fold], auc[name][fold] = mass_of(table, delta), auc_of(table)
    return [
        Comparison(
            a, b, {"AA_Mass": paired_test(mass[a], mass[b]), "AUC": paired_test(auc[a], auc[b])}
        )
        for a, b in combinations(models, 2)
    ]
