"""Simulated rows for the segment search: worlds with no faulty segment, and planted faults."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

Rng = np.random.Generator


class World(NamedTuple):
    """The arguments of `find_segments`."""

    y: Any
    p: Any
    features: Any
    options: dict[str, Any]


def mixed_features(rng: Rng, rows: int, count: int) -> Any:
    """Correlated numbers, skewed amounts with gaps, ages, categories and flags, in turn."""
    common, columns = rng.normal(size=rows), {}
    for place in range(count):
        x = 0.5 * common + 0.87 * rng.normal(size=rows)
        columns[f"x{place}"] = (
            x,
            np.where(rng.random(rows) < 0.1, np.nan, 1000 * np.exp(x)),
            np.floor(18 + 60 * ndtr(x)),
            np.array(list("abcdefgh"))[(8 * ndtr(x) ** 1.5).astype(int)],
            1 * (x > 0.7),
        )[place % 5]
    return pd.DataFrame(columns)


def calibrated(rng: Rng, rows: int = 3000, count: int = 10, level: float = -1.3) -> World:
    """The score leans on two of the features, and is right."""
    features = mixed_features(rng, rows, count)
    p = expit(level + 0.6 * features.x0 + 0.015 * (features.x2 - 48) + rng.normal(0, 0.6, rows))
    return World(rng.random(rows) < p.to_numpy(), p.to_numpy(), features, {})


def clustered(rng: Rng, clusters: int, correlation: float, level: float = -1.3) -> World:
    """Clusters of uneven size share half of the features, and some of their luck."""
    _, p, features, _ = calibrated(rng, 4000, level=level)
    size = rng.lognormal(0, 0.8, clusters)
    cluster = rng.choice(clusters, len(p), p=size / size.sum())
    shared = mixed_features(rng, clusters, 10).iloc[cluster].reset_index(drop=True)
    luck = correlation**0.5 * rng.normal(size=clusters)[cluster]
    luck += (1 - correlation) ** 0.5 * rng.normal(size=len(p))
    return World(ndtr(luck) < p, p, features.join(shared, rsuffix="c"), {"cluster": cluster})


def weighted(rng: Rng, level: float = -1.3) -> World:
    world = calibrated(rng, level=level)
    weight = rng.lognormal(0.5 * world.features.x5.to_numpy(), 1)
    return world._replace(options={"sample_weight": weight})


def undersampled(rng: Rng) -> World:
    y, p, features, _ = calibrated(rng, 20_000, level=-4)
    kept = y | (rng.random(len(y)) < 0.1)
    weight = np.where(y, 1, 10)[kept]
    return World(y[kept], p[kept], features[kept], {"sample_weight": weight})


def counted(rng: Rng) -> World:
    """Each line of features has its count of events, and its count of others."""
    _, p, features, _ = calibrated(rng, 500)
    rows = rng.integers(1, 200, len(p))
    events = rng.binomial(rows, p)
    options = {"sample_weight": np.append(events, rows - events), "weights_are_counts": True}
    return World(np.repeat([1, 0], len(p)), np.tile(p, 2), pd.concat([features] * 2), options)


def overconfident(rng: Rng) -> World:
    """A fault that all rows share is no segment's."""
    world = calibrated(rng, 10_000)
    return world._replace(p=expit(2.5 * logit(world.p) + 2))


def five_classes(rng: Rng) -> World:
    features = mixed_features(rng, 3000, 10)
    p = np.exp(rng.normal(size=(3000, 5)) + np.outer(features.x0, np.arange(5)) / 2)
    p /= p.sum(axis=1, keepdims=True)
    return World(rng.multinomial(1, p).argmax(axis=1), p, features, {})


NO_FAULT: dict[str, Callable[[Rng], World]] = {
    "3,000 rows, 10 features": calibrated,
    "300 rows": lambda rng: calibrated(rng, 300),
    "One feature": lambda rng: (w := calibrated(rng))._replace(features=w.features[["x5"]]),
    "300 features": lambda rng: calibrated(rng, 2000, 300),
    "1% events": lambda rng: calibrated(rng, 5000, 20, level=-5),
    "400 clusters": lambda rng: clustered(rng, 400, 0.4),
    "25 clusters": lambda rng: clustered(rng, 25, 0.2),
    "200 clusters, 3% events": lambda rng: clustered(rng, 200, 0.6, level=-4),
    "Uneven weights": weighted,
    "Uneven weights, 3% events": lambda rng: weighted(rng, level=-4),
    "Negatives undersampled": undersampled,
    "Counted rows": counted,
    "Overconfident on all rows": overconfident,
    "Five classes": five_classes,
}


def _condition(rng: Rng, column: Any, share: float) -> Any:
    """A missing value, some values, a tail or a range, at limits that the search does not know."""
    if column.isna().any() and rng.random() < 0.3:
        return column.isna().to_numpy()
    if column.dtype.kind not in "if" or column.nunique() == 2:
        values = rng.permutation(column.dropna().unique().tolist())
        return column.isin(values[: rng.integers(1, 3)]).to_numpy()
    start = rng.choice([0, 1 - share, rng.uniform(0, 1 - share)])
    return column.between(*column.quantile([start, min(start + share, 1)])).to_numpy()


def shifted_to(p: Any, events: float) -> Any:
    """These chances, all moved alike in log-odds so that so many events are expected."""
    return expit(logit(p) + brentq(lambda d: expit(logit(p) + d).sum() - events, -30, 30))


def planted(rng: Rng, world: World, errors: float) -> tuple[World, Any, Any]:
    """A fault of so many standard errors, on one feature or two; its rows; and the true chances."""
    p, features, conditions = world.p, world.features, rng.integers(1, 3)
    while True:
        share, sign = rng.uniform(0.04, 0.3) ** (1 / conditions), rng.choice([-1, 1])
        names = rng.choice(features.columns, conditions, replace=False)
        inside = np.all([_condition(rng, features[name], share) for name in names], axis=0)
        wanted = p[inside].sum() + sign * errors * (p * (1 - p))[inside].sum() ** 0.5
        if 0.03 <= inside.mean() <= 0.35 and 1 < wanted < inside.sum() - 1:
            break
    truth = p.copy()
    truth[inside] = shifted_to(p[inside], wanted)
    return world._replace(y=rng.random(len(p)) < truth), inside, truth
