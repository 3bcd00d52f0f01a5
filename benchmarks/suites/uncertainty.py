"""Intervals, bands and the test, beside probcal."""

from collections.abc import Iterator

from probcal import curves, metrics

from benchmarks.harness import Case, Job, Sample
from caliblab.data.table import score_table
from caliblab.metrics.binned import reliability_table
from caliblab.uncertainty.band import consistency_band
from caliblab.uncertainty.bins import wilson
from caliblab.uncertainty.omnibus import calibration_test
from caliblab.uncertainty.summary import compare, intervals

RESAMPLES = 200
# probcal's resampling takes seconds past this size.
MOST_RESAMPLED_ROWS = 20_000


def cases(sample: Sample) -> Iterator[Case]:
    y, p = sample.y, sample.p
    rival = p**0.8

    def resampling(job: Job) -> dict[str, Job]:
        return {"probcal": job} if len(y) <= MOST_RESAMPLED_ROWS else {}

    def wilson_bins() -> object:
        bins = reliability_table(y, p)
        return wilson(bins.positives, bins.count)

    # Ours has no resamples, and gives seven intervals for the peer's two.
    yield Case(
        "intervals",
        lambda: intervals(y, p),
        resampling(lambda: metrics.evaluate(y, p, metrics=["brier", "log_loss"], n_boot=1000)),
        goal=10,
    )
    yield Case("paired intervals", lambda: compare(y, p, rival))
    yield Case(
        "CORP band",
        lambda: consistency_band(score_table(y, p).pooled(), 0, RESAMPLES),
        resampling(lambda: curves.corp_reliability(y, p, n_resamples=RESAMPLES)),
        goal=10,
    )
    yield Case(
        "bins with intervals",
        wilson_bins,
        {"probcal": lambda: curves.reliability_binned(y, p, strategy="width")},
    )
    # The peer gives the running sum's largest excursion, with no p-value.
    yield Case(
        "calibration test", lambda: calibration_test(y, p), {"probcal": lambda: metrics.ecce(y, p)}
    )
