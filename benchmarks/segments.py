"""The segment search and its repair beside MCGrad: false alarms, power, log loss and speed.

python -m benchmarks.segments [PART...] [--runs N] [--seed N]
"""

import argparse
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks import segments_worlds as worlds
from benchmarks.segments_tables import Case, arena, trained
from benchmarks.segments_worlds import Rng, World
from benchmarks.tables import goal_table
from caliblab.calibrators.blend import Blend
from caliblab.calibrators.by_segment import BlendBySegment
from caliblab.segments.search import find_segments

Row = tuple[str, str, str, bool]
_OVERLAP = 0.6  # rows in both the named and the planted segment, over rows in either
_REAL = "credit_data/p_logistic", "flchain/p_logistic", "wa_churn/p_logistic"


def _kinds(features: Any) -> tuple[list[str], list[str]]:
    """The names of the categories, and of the numbers."""
    numbers = list(features.select_dtypes("number"))
    return [name for name in features if name not in numbers], numbers


def _peer_statistic(y: Any, p: Any, features: Any) -> float:
    metric = import_module("mcgrad.metrics").MulticalibrationError
    return float(metric(features.assign(y=1 * y, p=p), "y", "p", None, *_kinds(features)).mce_sigma)


def _peer_repair(fitting: Case, test: Case) -> Any:
    peer, kinds = import_module("mcgrad.methods").MCGrad(), _kinds(test.features)
    peer.fit(fitting.features.assign(y=fitting.y, p=fitting.p), "p", "y", None, *kinds)
    return peer.predict(test.features.assign(p=test.p), "p", *kinds)


def _repair(fitting: Case, test: Case) -> Any:
    fitted = BlendBySegment().fit(fitting.p, fitting.y, features=fitting.features)
    return fitted.predict(test.p, test.features)


def _timed(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return job(*arguments), time.process_time() - start


def _speed(what: str, ours: float, peer: float, goal: float) -> Row:
    found = f"{1000 * ours:,.0f} ms against {1000 * peer:,.0f} ms, {peer / ours:.1f}x"
    return what, found, f"{goal:g}x", peer >= goal * ours


def _redrawn(case: Case, rng: Rng) -> World:
    """Real features and scores, with outcomes that are drawn from the scores."""
    p = case.p.clip(1e-4, 1 - 1e-4)
    return World(rng.random(len(p)) < p, p, case.features, {})


def _real_worlds() -> dict[str, Callable[[Rng], World]]:
    cases = (case for case in arena() if case.name in _REAL)
    return {f"Features of {case.name.partition('/')[0]}": partial(_redrawn, case) for case in cases}


def alarms(runs: int, rng: Rng) -> Iterator[Row]:
    for name, make in (worlds.NO_FAULT | _real_worlds()).items():
        drawn = (make(rng) for _ in range(runs))
        rate = np.mean([bool(find_segments(*each[:3], **each.options).segments) for each in drawn])
        yield f"False alarms: {name}", f"{rate:.1%}", "5%", bool(rate <= 0.05)


def power(runs: int, rng: Rng) -> Iterator[Row]:
    """MCGrad's statistic is cut where it alarms on 5% of the same world's runs with no fault."""
    simulated = {name: worlds.NO_FAULT[name] for name in ("3,000 rows, 10 features", "1% events")}
    simulated["100 features"] = partial(worlds.calibrated, count=100)
    runs, errors, covered = runs // 4, [], []
    for name, make in (simulated | _real_worlds()).items():
        cut = np.quantile([_peer_statistic(*make(rng)[:3]) for _ in range(runs)], 0.95)
        for size in (4, 6):
            results = []
            for _ in range(runs):
                (y, p, features, _), inside, truth = worlds.planted(rng, make(rng), size)
                segments = find_segments(y, p, features).segments
                masks = [segment.mask(features) for segment in segments]
                named = any((m & inside).sum() >= _OVERLAP * (m | inside).sum() for m in masks)
                results.append((named, bool(segments), _peer_statistic(y, p, features) > cut))
                for segment, mask in zip(segments[:1], masks, strict=False):
                    true, rate = truth[mask].mean(), segment.rate
                    gaps = np.array([true, segment.observed, rate.estimate]) - segment.expected
                    errors.append(gaps / gaps[1])
                    covered.append(rate.low <= true <= rate.high)
            hit, alarm, peer = np.mean(results, axis=0)
            found = f"named {hit:.0%}; alarm {alarm:.0%}, MCGrad {peer:.0%}"
            goal = "named 70%" if size == 6 else ""
            yield f"{size} standard errors: {name}", found, goal, size < 6 or hit >= 0.7
    true, counted, reported = np.mean(errors, axis=0)
    found = f"counted {counted / true:.2f}, reported {reported / true:.2f}"
    yield "Size of the first segment's gap, over its true size", found, "", True
    rate = np.mean(covered)
    yield "Its interval holds the true rate", f"{rate:.1%}", "95%", bool(rate >= 0.95)


def _log_loss(case: Case, p: Any) -> float:
    return float(-np.log(np.where(case.y, p, 1 - p).clip(1e-6)).mean())


def _on_cases(title: str, cases: Iterable[Case]) -> Iterator[Row]:
    gains: list[list[float]] = []
    seconds, alarmed = [], []
    for case in cases:
        fitting, test = case.part(case.calibration), case.part(~case.calibration)
        if not gains:  # imports are not counted
            _peer_repair(fitting, test), _peer_statistic(case.y, case.p, case.features)
        blend = _log_loss(test, Blend().fit(fitting.p, fitting.y).predict(test.p))
        repairs = [_timed(job, fitting, test) for job in (_repair, _peer_repair)]
        jobs = find_segments, _peer_statistic
        searches = [_timed(job, case.y, case.p, case.features) for job in jobs]
        gains.append([1 - _log_loss(test, p) / blend for p, _ in repairs])
        seconds.append([spent for _, spent in repairs + searches])
        alarmed.append(bool(searches[0][0].segments))
    (ours, peer), mean = np.transpose(gains), np.mean(seconds, axis=0)
    title = f"{title}, {len(ours)} cases"
    found = f"{ours.mean():.2%} against {peer.mean():.2%}"
    yield f"{title}: mean gain in log loss", found, "twice", ours.mean() >= 2 * peer.mean()
    yield f"{title}: median gain", f"{np.median(ours):.2%} against {np.median(peer):.2%}", "", True
    ahead = (ours > peer).mean()
    yield f"{title}: ahead of MCGrad", f"{ahead:.0%}", "75%", ahead >= 0.75
    found = f"{ours.min():.2%} against {peer.min():.2%}"
    yield f"{title}: worst case", found, "-2%", ours.min() > -0.02
    yield f"{title}: a segment is found", f"in {sum(alarmed)}", "", True
    yield _speed(f"{title}: mean repair", mean[0], mean[1], 2)
    yield _speed(f"{title}: mean search", mean[2], mean[3], 2)


def needless(runs: int, rng: Rng) -> Iterator[Row]:
    """What the repair costs on new rows, where there was nothing to find."""
    losses = []
    for _ in range(runs // 4):
        y, p, features, _ = worlds.calibrated(rng, 12_000)
        case = Case("", features, y, p, np.arange(len(p)) < 2000)
        fitting, test = case.part(case.calibration), case.part(~case.calibration)
        blend = Blend().fit(fitting.p, fitting.y).predict(test.p)
        losses.append(_log_loss(test, _repair(fitting, test)) / _log_loss(test, blend) - 1)
    found = f"mean {np.mean(losses):.2%}, worst {max(losses):.2%}"
    yield "No fault, 2,000 rows: log loss above the blend's", found, "2%", max(losses) < 0.02


def large(rng: Rng) -> Iterator[Row]:
    (y, p, features, _), _, _ = worlds.planted(rng, worlds.calibrated(rng, 100_000, 30), 30)
    case, title = Case("", features, 1 * y, p, np.ones(len(p), bool)), "100,000 rows by 30 features"
    import_module("mcgrad.methods")
    ours, peer = (_timed(job, case, case)[1] for job in (_repair, _peer_repair))
    yield _speed(f"{title}: repair", ours, peer, 1)
    ours, peer = (_timed(job, y, p, features)[1] for job in (find_segments, _peer_statistic))
    yield _speed(f"{title}: search", ours, peer, 2)
    spent = _timed(find_segments, *worlds.calibrated(rng, 1_000_000, 50)[:3])[1]
    yield "A million rows by 50 features: search", f"{spent:.1f} s", "", True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    everything = ["alarms", "power", "arena", "unseen", "fresh", "needless", "large"]
    parser.add_argument("parts", nargs="*", default=everything, help=", ".join(everything))
    parser.add_argument("--runs", type=int, default=400, help="power takes a quarter as many")
    parser.add_argument("--seed", type=int, default=1, help="0 was used in development")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)  # MCGrad logs each fit
    for part in arguments.parts:
        rng = np.random.default_rng(arguments.seed)
        parts = {  # generators, so only the chosen one runs
            "alarms": alarms(arguments.runs, rng),
            "power": power(arguments.runs, rng),
            "arena": _on_cases("Arena", arena()),
            "unseen": _on_cases("Unseen tables", trained("unseen")),
            "fresh": _on_cases("Fresh tables", trained("fresh")),
            "needless": needless(arguments.runs, rng),
            "large": large(rng),
        }
        print(goal_table(parts[part]), flush=True)


if __name__ == "__main__":
    main()
