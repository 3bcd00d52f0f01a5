import itertools
import json

import numpy as np
import pytest

from caliblab.data.arrays import sigmoid
from caliblab.data.table import table_of_rows
from caliblab.monitor import Monitor
from caliblab.monitor.evidence import SHIFT, Evidence, log_likelihood_ratios
from support import ROOT


def batch(seed, shift=0.0, slope=1.0, rows=500):
    rng = np.random.default_rng(seed)
    logit = rng.normal(0, 1.5, rows)
    return rng.random(rows) < sigmoid(shift + slope * logit), sigmoid(logit)


def steady(periods):
    monitor = Monitor()
    assert not any(monitor.update(*batch(seed)).alarm for seed in range(periods))
    return monitor


@pytest.mark.parametrize(
    ("shift", "slope", "direction"),
    [
        (0.4, 1, "too low"),
        (-0.4, 1, "too high"),
        (0, 0.6, "too extreme"),
        (0, 2, "too timid"),
        (0.6, 0.5, "too low and too extreme"),
    ],
)
def test_an_alarm_says_what_moved_and_since_when(shift, slope, direction):
    monitor = steady(24)
    for seed in range(24, 28):
        status = monitor.update(*batch(seed, shift, slope), name=f"week {seed + 1}")
    assert status.alarm is True
    assert f"have been {direction} since about batch 25 (week 25)" in str(status)
    assert status.models["model"].alarm.slope == (
        None if slope == 1 else pytest.approx(slope, rel=0.3)
    )


@pytest.mark.parametrize("shift", [-2.5, -1.1, 0.55, 1.15])
def test_a_shift_of_any_size_is_not_called_a_tilt(shift):
    y, p = batch(0, shift, rows=20_000)
    alarm = Monitor().update(y[p < 0.6], p[p < 0.6]).models["model"].alarm
    assert alarm.direction == ("too low" if shift > 0 else "too high")


def test_an_alarm_stays_on():
    monitor = Monitor()
    first = monitor.update(*batch(0, shift=1)).message
    for seed in range(1, 30):
        status = monitor.update(*batch(seed))
    assert status.models["model"].e_value < status.threshold
    assert (status.alarm, status.message) == (True, first)


SCORES = np.array([0.0, 0.1, 0.5, 0.8, 1.0])


@pytest.mark.parametrize("weight", [None, np.array([0.2, 5, 1, 2, 1])])
@pytest.mark.parametrize("cluster", [None, np.array([0, 0, 1, 1, 2])])
def test_each_factor_has_mean_one_over_all_outcomes(weight, cluster):
    mean = 0
    for outcome in map(np.array, itertools.product([False, True], repeat=5)):
        table = table_of_rows(SCORES, outcome, weight, importance=True)
        chance = np.where(outcome, SCORES, 1 - SCORES).prod()
        mean += chance * np.exp(log_likelihood_ratios(table, cluster))
    assert mean == pytest.approx(np.ones(len(SHIFT)))


def test_the_factor_has_mean_one_however_a_cluster_moves_together():
    tables = (table_of_rows(SCORES, luck < SCORES) for luck in np.arange(0.05, 1, 0.1))
    factors = [np.exp(log_likelihood_ratios(table, np.zeros(5, int))) for table in tables]
    assert np.mean(factors, axis=0) == pytest.approx(np.ones(len(SHIFT)))


def test_the_mixture_stays_at_one_without_evidence():
    evidence = Evidence.none()
    for number in range(50):
        evidence = evidence.after(number, np.zeros(len(SHIFT)))
        assert evidence.e_value(number + 1) == pytest.approx(1)


def test_repeated_rows_count_once_with_their_cluster():
    def alarms(**options):
        monitor = Monitor()
        repeated = ([column.repeat(20) for column in batch(seed, rows=100)] for seed in range(10))
        return [monitor.update(*each, **options) for each in repeated][-1]

    plain = Monitor()
    once = [plain.update(*batch(seed, rows=100)) for seed in range(10)][-1]
    clustered = alarms(cluster=np.arange(100).repeat(20))
    assert clustered.models["model"].e_value == pytest.approx(once.models["model"].e_value)
    assert (clustered.alarm, alarms().alarm) == (False, True)


def test_counts_are_rows_and_importance_has_no_scale():
    y, p = batch(0, shift=0.2)
    counts = np.arange(len(y)) % 3

    def e_value(*columns, **options):
        return Monitor().update(*columns, **options).models["model"].e_value

    counted = e_value(y, p, sample_weight=counts, weights_are_counts=True)
    assert counted == pytest.approx(e_value(y.repeat(counts), p.repeat(counts)))
    assert e_value(y, p, sample_weight=np.full(len(y), 1e6)) == pytest.approx(e_value(y, p))


def test_one_certain_and_wrong_row_is_no_alarm_but_many_are():
    y, p = batch(0)
    assert not Monitor().update([*y, 1, 0], [*p, 0, 1]).alarm
    assert Monitor().update([1] * 20 + [0] * 80, [0.0] * 100).alarm


def test_several_models_share_the_risk_and_the_faulty_one_is_named():
    y, p = batch(0)
    monitor = Monitor()
    status = monitor.update(y, {"good": p, "bad": p**2})
    assert status.threshold == 40
    assert "'bad'" in status.message
    assert "'good'" not in status.message
    with pytest.raises(ValueError, match="watches 'good' and 'bad', got 'model'"):
        monitor.update(*batch(1))


def test_many_classes_are_watched_by_their_top_label():
    labels = np.arange(300) % 3
    sure, even = (np.tile(row, (300, 1)) for row in ([0.8, 0.1, 0.1], [0.34, 0.33, 0.33]))
    status = Monitor().update(labels, {"sure": sure, "even": even})
    assert "'sure (top label)' have been too high" in status.message
    assert status.models["even (top label)"].alarm is None


def test_a_batch_that_is_still_filling_is_refused():
    y, p = batch(0)
    late = np.where(y | (np.arange(500) % 2 == 0), y, np.nan)
    with pytest.raises(ValueError, match=r"only 7\d\.\d% of this batch has an outcome"):
        Monitor().update(late, p, time=np.ones(500))


def test_rows_that_were_seen_are_refused_and_change_nothing(tmp_path):
    monitor = steady(3)
    monitor.save(tmp_path / "before")
    y, p = batch(1)
    order = np.random.default_rng(0).permutation(len(y))
    with pytest.raises(ValueError, match="already seen these rows, as batch 2"):
        monitor.update(y[order], p[order])
    for seeds in ((2, 3), (3, 2)):
        with pytest.raises(ValueError, match="seen some of these rows, as batch 3"):
            monitor.update(*np.hstack([batch(seed) for seed in seeds]))
    monitor.save(tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()
    assert monitor.update(~y, p).batches == 4


def test_dates_name_a_batch_tell_twins_apart_and_may_not_overlap():
    monitor, days = Monitor(), np.datetime64("2025-01-01") + np.arange(500) % 31
    assert "(2025-01-01 to 2025-01-31)" in monitor.update(*batch(0), time=days).message
    assert monitor.update(*batch(0), time=days + 31).batches == 2
    with pytest.raises(ValueError, match="begins before batch 2"):
        monitor.update(*batch(1), time=days + 45)


def test_a_saved_monitor_goes_on_as_if_it_had_never_stopped(tmp_path):
    monitor = steady(5)
    monitor.update(*batch(5, rows=50_000))
    monitor.save(tmp_path / "state.json")
    assert (tmp_path / "state.json").stat().st_size < 6_000
    resumed = Monitor.load(tmp_path / "state.json")
    assert resumed.update(*batch(6, shift=1)) == monitor.update(*batch(6, shift=1))


FIXTURE = ROOT / "tests" / "fixtures" / "monitor_v1.json"


def test_a_state_of_version_1_opens_whole():
    monitor = Monitor.load(FIXTURE)
    y, p = [1, 0, 0, 0, 1, 1, 1, 0] * 25, ([0.25] * 4 + [0.75] * 4) * 25
    with pytest.raises(ValueError, match=r"as batch 1 \(January\)"):
        monitor.update(y, {"old": p, "new": p})
    status = monitor.update(y * 2, {"old": p[::-1] * 2, "new": p * 2})
    assert status.batches == 4
    assert status.models["new"].e_value == pytest.approx(0.8645025)
    assert status.models["old"].alarm.since == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda state: state.update(version=2), "upgrade caliblab"),
        (lambda state: state.update(format="caliblab-calibrator"), "caliblab-monitor"),
        (lambda state: state.pop("models"), "damaged"),
        (lambda state: state["batches"].pop(), "damaged"),
        (lambda state: state["models"]["new"]["evidence"]["summed"].__setitem__(0, None), "finite"),
        (lambda state: state["models"]["old"]["alarm"].update(since=9), "damaged"),
    ],
)
def test_a_damaged_state_is_refused(tmp_path, damage, message):
    state = json.loads(FIXTURE.read_text())
    damage(state)
    (tmp_path / "state.json").write_text(json.dumps(state))
    with pytest.raises(ValueError, match=message):
        Monitor.load(tmp_path / "state.json")
