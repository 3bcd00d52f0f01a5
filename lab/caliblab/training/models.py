"""The models, and the one loop that trains them."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from caliblab.data.arrays import Floats
from caliblab.data.predictions import Predictions
from caliblab.io.formats.artifact import artifact_json
from caliblab.training.dataset import Dataset

SEED = 42
TEST_SHARE = 0.2
CALIBRATION_SHARE = 0.25  # of what the test rows leave
MAX_CATEGORIES = 50

Models = Mapping[str, Any]


def shared_models() -> Models:
    """The two models that both the artifacts and the framework's protocol use."""
    return {
        "Logistic regression": LogisticRegression(max_iter=1000, random_state=SEED),
        "Random forest": RandomForestClassifier(n_estimators=100, random_state=SEED),
    }


def standard_models() -> Models:
    """The artifacts' four models, on standardised numbers and one-hot text."""
    encoder = make_column_transformer(
        (
            make_pipeline(
                SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
            ),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(
            handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES, sparse_output=False
        ),
    )
    models = {
        **shared_models(),
        "Gradient boosting": HistGradientBoostingClassifier(random_state=SEED),
        # With the default smoothing, rare one-hot columns push nearly every score to 0 or 1.
        "Naive Bayes": GaussianNB(var_smoothing=0.1),
    }
    return {name: make_pipeline(encoder, model) for name, model in models.items()}


def fit_and_score(
    models: Models, train: Dataset, features: pd.DataFrame, progress: str = "Training"
) -> dict[str, Floats]:
    """Each model's probabilities for `features`, from a fresh fit to `train`."""
    scores = {}
    # Threads change the order of sums, and with it the last digits.
    with threadpool_limits(1):
        for name, model in tqdm(models.items(), desc=progress, unit="model", leave=False):
            fitted = clone(model).fit(train.features, train.outcome)
            scores[name] = fitted.predict_proba(features)[:, 1].astype(np.float64)
    return scores


def scored_features(development: Dataset, test: Dataset) -> pd.DataFrame:
    """Those of an artifact's rows: the calibration rows, then the test rows."""
    return pd.concat([development.split(CALIBRATION_SHARE, SEED)[1].features, test.features])


def trained_artifact(models: Models, development: Dataset, test: Dataset) -> str:
    """Train on most of `development`; score the rest, for calibration, and all of `test`."""
    train, calibration = development.split(CALIBRATION_SHARE, SEED)
    features = scored_features(development, test)
    predictions = Predictions(
        scores=fit_and_score(models, train, features),
        outcome=np.concatenate([calibration.outcome, test.outcome]),
        calibration=np.arange(len(features)) < len(calibration),
        source=development.source,
    )
    provenance = {
        **development.provenance,
        "rows": {"training": len(train), "calibration": len(calibration), "test": len(test)},
        "seed": SEED,
        "models": {name: " ".join(repr(model[-1]).split()) for name, model in models.items()},
        "libraries": {name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
    }
    return artifact_json(predictions, provenance)
