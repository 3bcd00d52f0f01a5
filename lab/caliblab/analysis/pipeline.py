"""From a model's rows to its verdict, step by step."""

from caliblab.analysis.binary.study import BinaryStudy
from caliblab.analysis.folds import plan_of
from caliblab.analysis.rows import ModelRows, rows_of
from caliblab.analysis.study import Study
from caliblab.analysis.task import Task
from caliblab.data.predictions import AnyPredictions


def study_of(predictions: AnyPredictions, name: str, seed: int = 0) -> Study:
    rows, change, since = rows_of(predictions, name), None, None
    if time := rows.forecast.columns.get("time"):
        from caliblab.uncertainty.change import change_test

        judged = rows.forecast.take(rows.judged)
        cluster = judged.columns.get("cluster")
        change = change_test(
            judged.table(name), judged.columns["time"].values, cluster.values if cluster else None
        )
        since = change.recent if change.found else None
    study = _study(rows, seed, since)
    study.change = change
    if time and since is not None:
        study.recent = _study(rows.among(time.values >= since), seed)
    return study


def _study(rows: ModelRows, seed: int, since: object = None) -> Study:
    plan = plan_of(rows, seed, since)
    if rows.task is Task.BINARY:
        return BinaryStudy(rows, plan, seed)
    from caliblab.analysis.multiclass.study import MatrixStudy  # not on the page's way to start

    return MatrixStudy(rows, plan, seed)
