"""Train models and save their predictions as an artifact."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from caliblab.training.adult import load_adult
from caliblab.training.models import standard_models, trained_artifact


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, help="a folder with adult.data and adult.test")
    parser.add_argument("--out", type=Path, default=Path("artifacts/adult.json"))
    arguments = parser.parse_args(argv)
    text = trained_artifact(standard_models(), *load_adult(arguments.data_dir))
    arguments.out.write_bytes(text.encode())
    return 0
