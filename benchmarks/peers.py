"""Run a suite's cases without weights and with them, leaving out peers that would take too long."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks.harness import Case, Job, Sample
from caliblab.data.arrays import Floats, Indices


@dataclass(frozen=True)
class Columns:
    y: Indices
    p: Floats
    weight: Floats | None = None

    def job(self, metric: Callable[..., object], **options: object) -> Job:
        return partial(metric, self.y, self.p, sample_weight=self.weight, **options)

    def up_to(self, rows: int, peers: dict[str, Job]) -> dict[str, Job]:
        """The peers, unless the data has more rows than they handle in a few seconds."""
        return peers if len(self.y) <= rows else {}


def plain_and_weighted(
    sample: Sample, cases: Callable[[Columns], Iterator[Case]]
) -> Iterator[Case]:
    yield from cases(Columns(sample.y, sample.p))
    weight = np.random.default_rng(0).uniform(0.5, 2.0, len(sample.y))
    for case in cases(Columns(sample.y, sample.p, weight)):
        yield replace(case, name=f"{case.name}, weighted")
