"""The commands as a user runs them, start-up included, beside pandas and scikit-learn scripts."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import Case, Job, Sample
from caliblab.calibrators.temperature import Temperature
from caliblab.io.saving.calibrator_file import save_calibrator
from caliblab.web.resources import PACKAGE

_RAW_SCORES = """
import sys
import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

frame = pd.read_csv(sys.argv[1], usecols=["y", "p"])
for score in brier_score_loss, log_loss, roc_auc_score, calibration_curve:
    print(score(frame["y"], frame["p"]))
"""
# What both tools compute: raw scores, and those of two repairs cross-fitted in five folds.
_REPORT = """
import sys
import numpy as np
import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from sklearn.model_selection import KFold

frame = pd.read_csv(sys.argv[1], usecols=["y", "p"])
y, p = frame["y"].to_numpy(), frame["p"].to_numpy()
clipped = p.clip(1e-15, 1 - 1e-15)
logit = np.log(clipped / (1 - clipped))[:, None]
platt, isotonic = np.empty(len(p)), np.empty(len(p))
for fit, test in KFold(5, shuffle=True, random_state=0).split(p):
    platt[test] = LogisticRegression(C=1e9).fit(logit[fit], y[fit]).predict_proba(logit[test])[:, 1]
    isotonic[test] = IsotonicRegression(out_of_bounds="clip").fit(p[fit], y[fit]).predict(p[test])
for q in p, platt, isotonic.clip(0, 1):
    print(brier_score_loss(y, q), log_loss(y, q), roc_auc_score(y, q))
    print(calibration_curve(y, q, n_bins=10))
"""
_APPLY = """
import sys
import pandas as pd

frame = pd.read_csv(sys.argv[1])
odds = frame["p"] ** (1 / 1.4), (1 - frame["p"]) ** (1 / 1.4)
frame.assign(p_calibrated=odds[0] / sum(odds)).to_csv(sys.stdout, index=False)
"""
_PEER_ROWS = 1_000_000


def _python(*words: str | Path) -> Job:
    command = [sys.executable, *words]
    return partial(subprocess.run, command, capture_output=True, check=True)


def cases(sample: Sample) -> Iterator[Case]:
    compileall.compile_dir(PACKAGE, quiet=1)  # as pip has done for the peers
    with tempfile.TemporaryDirectory() as folder:
        file, saved = Path(folder, "predictions.csv"), Path(folder, "calibrator.json")
        pd.DataFrame({"y": sample.y, "p": sample.p}).to_csv(file, index_label="id")
        save_calibrator(Temperature().fit(sample.p, sample.y), saved, "p")

        def script(name: str, source: str) -> dict[str, Job]:
            return {name: _python("-c", source, file)} if len(sample.p) <= _PEER_ROWS else {}

        yield Case(
            "caliblab report",
            _python("-m", "caliblab", "report", file),
            script("pandas + scikit-learn", _REPORT),
        )
        yield Case(
            "caliblab check",
            _python("-m", "caliblab", "check", file, "--max-ece", "1", "--max-brier", "1"),
            script("pandas + scikit-learn", _RAW_SCORES),
        )
        yield Case(
            "caliblab apply",
            _python("-m", "caliblab", "apply", saved, file),
            script("pandas", _APPLY),
        )
