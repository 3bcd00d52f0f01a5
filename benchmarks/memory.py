"""Peak memory of the commands, each in a process of its own."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import sample

# A child starts with its parent's peak, so a small go-between runs the command.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def peak_megabytes(*words: str | Path) -> float:
    command = [sys.executable, "-c", _PEAK, sys.executable, "-m", "caliblab", *words]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


def rows() -> Iterator[tuple[str, str, str, bool]]:
    """What was measured, the result, the goal, and whether it was met."""
    with tempfile.TemporaryDirectory() as folder:
        file, saved, out = (Path(folder, name) for name in ("in.csv", "fit.json", "out.csv"))
        peaks = []
        for size in (1_000_000, 10_000_000):
            data = sample(size, "full", seed=size)
            part = pl.Series(["calibration", "test"]).gather(np.sign(np.arange(size) % 5))
            pl.DataFrame({"y": data.y, "p": data.p, "part": part}).write_csv(file)
            peak_megabytes("fit", file, "--output", saved)
            peaks.append(
                (
                    peak_megabytes("report", file, "--split", ""),
                    peak_megabytes("report", file, "--split", "part"),
                    peak_megabytes("apply", saved, file, "--output", out),
                )
            )
    jobs = "`report`, cross-fitted", "`report`, a fifth to calibrate", "`apply`"
    for job, small, large in zip(jobs, *peaks, strict=True):
        streams = job == "`apply`"
        yield (
            f"{job}: 1 and 10 million distinct scores",
            f"{small:,.0f} MB and {large:,.0f} MB",
            "flat" if streams else "under 2,000 MB, and at most ten times as much",
            large < (1.25 * small if streams else min(2000, 10 * small)),
        )
