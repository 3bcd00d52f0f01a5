"""Analyse 10 and 100 million rows through DuckDB, and see that memory does not grow with them."""

import multiprocessing
import resource
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

SIZES = (10_000_000, 100_000_000)
_FLAT = 1.25

# The engine makes the rows as it reads them, so the times include making them.
_ROWS = """
SELECT hash(range, 3) / 2e0 ^ 64 < 1 / (1 + exp(-logit)) AS y, 1 / (1 + exp(-1.4 * logit)) AS p
FROM (SELECT range, ln(hash(range) / hash(hash(range))) - 1 AS logit FROM range(1, {rows} + 1))
"""


def _analyse(size: int) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the whole process, which includes DuckDB."""
    import duckdb

    from caliblab.api import analyze

    duckdb.execute("SET enable_progress_bar = false")
    start = time.perf_counter()
    analyze(duckdb.sql(_ROWS.format(rows=size)), y_true="y", y_prob="p").to_json()
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # as Linux counts it
    return time.perf_counter() - start, kilobytes / 1024


def rows(sizes: Sequence[int] = SIZES) -> Iterator[tuple[str, str, str, bool]]:
    """What was done, the measurement, the goal, and whether it was met."""
    # A fork server's children start small; a spawned process inherits its parent's peak.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        results = list(pool.map(_analyse, sizes))
    (short, least), (long, most), growth = results[0], results[-1], sizes[-1] / sizes[0]
    what = f"`analyze` through DuckDB, {sizes[0]:,} and {sizes[-1]:,} rows"
    allowed = 1.2 * growth
    yield (
        f"{what}: time",
        f"{short:.1f} s and {long:.1f} s",
        f"at most {allowed:g} times as long",
        long <= allowed * short,
    )
    yield (
        f"{what}: peak memory, the engine's included",
        f"{least:.0f} MB and {most:.0f} MB",
        f"at most {_FLAT:g} times as much",
        most <= _FLAT * least,
    )
