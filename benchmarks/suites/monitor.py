"""One batch through the monitor, beside probcal's."""

from collections.abc import Iterator

from probcal.monitor import CalibrationMonitor

from benchmarks.harness import Case, Job, Sample
from caliblab.monitor import Monitor

# probcal takes seconds past this size.
MOST_PEER_ROWS = 100_000


def cases(sample: Sample) -> Iterator[Case]:
    y, p = sample.y, sample.p
    peer: dict[str, Job] = {"probcal": lambda: CalibrationMonitor().update(y, p)}
    yield Case("monitor", lambda: Monitor().update(y, p), peer if len(y) <= MOST_PEER_ROWS else {})
