"""Train models and save their predictions as an artifact, or run a study of their ambiguity."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from caliblab.cli import USER_ERROR
from caliblab.io.saving.output import atomic_output
from caliblab.metrics.ambiguity import check_delta
from caliblab.render.text import paragraph
from caliblab.training.adult import SHA256, adult_features_json, load_adult
from caliblab.training.comparison import compare_on_folds
from caliblab.training.dataset import Dataset
from caliblab.training.labelled_csv import read_labelled_csv
from caliblab.training.mixtures import mixture_models, simulate_mixtures
from caliblab.training.models import SEED, TEST_SHARE, Models, standard_models, trained_artifact
from caliblab.training.protocol import (
    FILES,
    ablation,
    load_protocol_file,
    protocol_files,
    protocol_models,
)
from caliblab.training.report import ablation_text, comparison_text, protocol_html, protocol_legend

_EXAMPLES = """examples:
  python build_artifacts.py                                   download Adult, and train on it
  python build_artifacts.py --csv loans.csv --target default --folds 10
  python build_artifacts.py --protocol DIR --only heart.csv"""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=_EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    data = parser.add_argument_group("data (by default, Adult is downloaded from UCI)")
    add = data.add_mutually_exclusive_group().add_argument
    add("--data-dir", type=Path, metavar="DIR", help="a folder with adult.data and adult.test")
    add("--csv", type=Path, metavar="FILE", help="any labelled table")
    add("--mixtures", action="store_true", help="simulated Gaussian mixtures")
    add("--protocol", type=Path, metavar="DIR", help="run the framework's protocol on its files")
    table = parser.add_argument_group("with --csv")
    table.add_argument("--target", metavar="COL", help="the column to predict")
    add = table.add_mutually_exclusive_group().add_argument
    add("--positive", metavar="LABEL", help="the positive label; all others are negative")
    add("--negative", metavar="LABEL", help="the negative label; all others are positive")
    table.add_argument("--drop", nargs="+", default=[], metavar="COL", help="columns not to use")
    add = parser.add_argument
    add(
        "--only", nargs="+", choices=FILES, metavar="NAME", help="with --protocol, these files only"
    )
    add("--folds", type=int, metavar="N", help="also compare the models on N paired folds")
    add("--delta", type=float, default=0.1, metavar="D", help="the band's half-width (default 0.1)")
    add("--out", type=Path, metavar="FILE", help="the artifact, or the protocol's HTML report")
    return parser


def _compare(models: Models, data: Dataset, arguments: argparse.Namespace) -> None:
    if (folds := arguments.folds) is not None:
        comparisons = compare_on_folds(models, data, folds, arguments.delta)
        print(comparison_text(data.source.title, comparisons, folds, arguments.delta), end="\n\n")


def _run_protocol(paths: Sequence[Path], arguments: argparse.Namespace) -> str:
    print(paragraph(protocol_legend(arguments.delta)), end="\n\n")
    ablations = {}
    for path in paths:
        data = load_protocol_file(path)
        ablations[path.name] = ablation(data)
        print(
            ablation_text(path.name, ablations[path.name], arguments.delta), end="\n\n", flush=True
        )
        _compare(protocol_models(), data, arguments)
    return protocol_html(ablations, arguments.delta)


def _build_artifact(arguments: argparse.Namespace, out: Path) -> str:
    models = mixture_models() if arguments.mixtures else standard_models()
    if arguments.csv:
        options = {name: getattr(arguments, name) for name in ("positive", "negative", "drop")}
        data = read_labelled_csv(arguments.csv, arguments.target, **options)
        development, test = data.split(TEST_SHARE, SEED)
        print(*map(paragraph, data.source.notes), sep="\n", file=sys.stderr)
    else:
        development, test = (
            simulate_mixtures() if arguments.mixtures else load_adult(arguments.data_dir)
        )
        data = development
    _compare(models, data, arguments)
    artifact = trained_artifact(models, development, test)
    if not (arguments.csv or arguments.mixtures):
        with atomic_output(beside := out.with_name(f"{out.stem}-features.json")) as stream:
            stream.write(adult_features_json(development, test).encode())
        print(f"Wrote {beside}", file=sys.stderr)
    return artifact


def _files(arguments: argparse.Namespace) -> tuple[list[Path], str]:
    """The inputs, and the output's default name."""
    if arguments.protocol:
        return protocol_files(arguments.protocol, arguments.only), "protocol.html"
    if arguments.csv:
        return [arguments.csv], f"{arguments.csv.stem}.artifact.json"
    if arguments.mixtures:
        return [], "mixtures.artifact.json"
    return [
        arguments.data_dir / name for name in SHA256 if arguments.data_dir
    ], "artifacts/adult.json"


def _run(arguments: argparse.Namespace) -> None:
    check_delta(arguments.delta)
    if arguments.csv and not arguments.target:
        raise ValueError("--csv needs --target, the column to predict")
    # Otherwise a forgotten flag would start a download, and overwrite the Adult artifact.
    if not arguments.csv and any(
        (arguments.target, arguments.positive, arguments.negative, arguments.drop)
    ):
        raise ValueError("--target, --positive, --negative and --drop go with --csv")
    if arguments.only and not arguments.protocol:
        raise ValueError("--only goes with --protocol")
    inputs, default = _files(arguments)
    out = arguments.out or Path(default)
    # Opened first, so that a bad path is refused before the training and not after it.
    with atomic_output(out, inputs) as stream:
        text = (
            _run_protocol(inputs, arguments)
            if arguments.protocol
            else _build_artifact(arguments, out)
        )
        stream.write(text.encode())
    print(f"Wrote {out}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        _run(build_parser().parse_args(argv))
    except (ValueError, OSError) as error:
        print(f"build_artifacts.py: {error}", file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt:
        return 130
    return 0
