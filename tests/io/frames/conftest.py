import os
import sys
from unittest import mock

import duckdb
import polars as pl
import pytest


@pytest.fixture(scope="session")
def spark():
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
    }
    with mock.patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable):
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(
    params=[
        "pandas",
        "polars",
        "lazy polars",
        "duckdb",
        pytest.param("spark", marks=pytest.mark.spark),
    ]
)
def engine(request):
    """Turns an Arrow table into one engine's frame."""
    if request.param == "spark":
        return request.getfixturevalue("spark").createDataFrame
    return {
        "pandas": lambda table: table.to_pandas(),
        "polars": pl.from_arrow,
        "lazy polars": lambda table: pl.from_arrow(table).lazy(),
        "duckdb": duckdb.from_arrow,
    }[request.param]
