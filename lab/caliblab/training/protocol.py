"""The protocol of Maleki's Ambiguity Range Framework, on its six data sets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, StandardScaler

from caliblab.data.table import PooledTable, score_table
from caliblab.training.dataset import Dataset
from caliblab.training.labelled_csv import read_labelled_csv
from caliblab.training.models import SEED, TEST_SHARE, Models, fit_and_score, shared_models

FILES: Mapping[str, Mapping[str, Any]] = {
    "heart.csv": {"target": "HeartDisease"},
    "UCI_Credit_Card.csv": {"target": "default.payment.next.month", "drop": ["ID"]},
    "hospital_readmissions.csv": {"target": "readmitted", "positive": "yes"},
    "nsl_kdd_dataset.csv": {"target": "label", "negative": "normal"},
    "heart_disease_health_indicators_BRFSS2015.csv": {"target": "HeartDiseaseorAttack"},
    "creditcard.csv": {"target": "Class"},
}
# This simulated file holds random numbers in the columns that are text in the real NSL-KDD. The
# published figures come out only if they are encoded as text all the same.
_NUMBERS_AS_TEXT = {"nsl_kdd_dataset.csv": ("protocol_type", "service", "flag")}
# Our name for each repair, and scikit-learn's.
REPAIRS = {"platt": "sigmoid", "isotonic": "isotonic"}

Ablation = dict[str, dict[str, PooledTable]]


def has_xgboost() -> bool:
    return find_spec("xgboost") is not None


def protocol_files(folder: Path, only: Sequence[str] | None = None) -> list[Path]:
    """The named files, or those of the framework's that the folder holds."""
    if only:
        return [folder / name for name in only]
    if not (found := [folder / name for name in FILES if (folder / name).is_file()]):
        raise ValueError(f"the folder must hold one of {', '.join(FILES)}, got none in {folder}")
    return found


def load_protocol_file(path: Path) -> Dataset:
    data = read_labelled_csv(path, **FILES[path.name])
    features = data.features.astype(dict.fromkeys(_NUMBERS_AS_TEXT.get(path.name, ()), str))
    for name in features.select_dtypes(exclude="number"):
        if name == "age":  # a bracket such as [70-80), taken at its midpoint
            features[name] = features[name].str.extract(r"(\d+)-(\d+)").astype(float).mean(axis=1)
        else:
            features[name] = LabelEncoder().fit_transform(features[name])
    return replace(data, features=features)


def protocol_models(repair: str | None = None) -> Models:
    """The framework's models on standardised features, as they are or under one of `REPAIRS`."""
    models = dict(shared_models())
    if has_xgboost():
        from xgboost import XGBClassifier

        models["XGBoost"] = XGBClassifier(n_estimators=100, random_state=SEED, n_jobs=1)
    if repair:
        for name, model in models.items():
            models[name] = CalibratedClassifierCV(model, method=REPAIRS[repair], cv=5)
    return {
        name: make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
        for name, model in models.items()
    }


def ablation(data: Dataset) -> Ablation:
    """The test rows' table, by model and then by method: raw and each repair."""
    train, test = data.split(TEST_SHARE, SEED)
    tables: Ablation = {}
    for repair in None, *REPAIRS:
        method = repair or "raw"
        scores = fit_and_score(
            protocol_models(repair), train, test.features, f"{data.source.title}, {method}"
        )
        for model, score in scores.items():
            tables.setdefault(model, {})[method] = score_table(test.outcome, score).pooled()
    return tables
