import json

import numpy as np
import pytest

from caliblab.data.arrays import sigmoid
from caliblab.data.table import table_of_rows
from caliblab.monitor import Monitor
from caliblab.monitor.evidence import SHAPE, Evidence
from caliblab.monitor.likelihood import SHIFT, SHOCK_SIZES, TILT, log_likelihoods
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
    for seed in range(24, 30):
        status = monitor.update(*batch(seed, shift, slope), name=f"week {seed + 1}")
    assert status.alarm is True
    assert f"have been {direction} since about batch 25 (week 25)" in str(status)
    assert status.models["model"].alarm.slope == (
        None if slope == 1 else pytest.approx(slope, rel=0.3)
    )


@pytest.mark.parametrize("shift", [-2.5, -1.1, 0.55, 1.15])
def test_a_shift_of_any_size_is_not_called_a_tilt(shift):
    monitor = Monitor()
    for y, p in (batch(seed, shift, rows=20_000) for seed in range(6)):
        alarm = monitor.update(y[p < 0.6], p[p < 0.6]).models["model"].alarm
    assert alarm.direction == ("too low" if shift > 0 else "too high")


def test_an_alarm_stays_on():
    monitor = Monitor()
    first = monitor.update(*batch(0, shift=1.6)).message
    for seed in range(1, 60):
        status = monitor.update(*batch(seed))
    assert status.models["model"].e_value < status.threshold
    assert (status.alarm, status.message) == (True, first)


def test_the_likelihood_is_the_integral_over_shocks():
    logit, positive, total = np.array([[-3.0, -1, 2], [9, 70, 75], [150, 200, 100]])
    rows = np.concatenate([np.arange(n) < k for k, n in zip(positive, total, strict=True)])
    no_fault, ratios = log_likelihoods(table_of_rows(sigmoid(logit.repeat([150, 200, 100])), rows))
    lever = logit - np.average(logit, weights=total * sigmoid(logit) * sigmoid(-logit))
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)

    def integral(size, shift, tilt):
        shifts, tilts = shift + size * nodes[:, None, None], tilt + size / 3 * nodes[:, None]
        rate = sigmoid(logit + shifts + tilts * lever)
        likelihood = (rate**positive * (1 - rate) ** (total - positive)).prod(axis=-1)
        return np.log(weights @ likelihood @ weights)

    expected = np.array([integral(size, 0, 0) for size in SHOCK_SIZES])
    assert no_fault == pytest.approx(expected - expected.max(), abs=0.01)
    for size, found, base in zip(SHOCK_SIZES, ratios, expected, strict=True):
        faults = [integral(size, *fault) - base for fault in zip(SHIFT, TILT, strict=True)]
        assert found == pytest.approx(faults, abs=0.02)


@pytest.mark.parametrize("cluster", [None, np.zeros(2000), np.arange(2000) % 3])
def test_daily_shocks_seldom_raise_an_alarm_but_halved_odds_do(cluster):
    def alarms(seed):
        monitor, shocks = Monitor(), np.random.default_rng(seed).normal(0, 0.2, 25)
        shocks[20:] -= np.log(2)
        days = (batch([seed, 1, day], shock, rows=2000) for day, shock in enumerate(shocks))
        return [monitor.update(*day, cluster=cluster).alarm for day in days]

    runs = np.sum([alarms(seed) for seed in range(8)], axis=0)
    assert runs[19] <= 1
    assert runs[24] >= 7


@pytest.mark.parametrize(("shift", "alarm"), [(0, False), (0.5, True)])
def test_a_panel_whose_rows_stop_at_the_event(shift, alarm):
    monitor, rng = Monitor(), np.random.default_rng(0)
    for _ in range(12):
        logit = rng.normal(-2.5, 0.8, (300, 1)) + np.zeros(12)
        y = rng.random(logit.shape) < sigmoid(logit + shift)
        kept = y.cumsum(axis=1) - y == 0
        status = monitor.update(y[kept], sigmoid(logit[kept]), cluster=np.nonzero(kept)[0])
    assert status.alarm == alarm


def test_a_batch_without_events_is_not_taken_for_independent_rows():
    y, p, patient = np.zeros(5000), np.full(5000, 0.02), np.arange(5000) // 50
    assert not Monitor().update(y, p, cluster=patient).alarm
    assert Monitor().update(y, p).alarm


def test_heavy_rows_without_events_are_little_evidence():
    y, p = batch(0)
    weight = np.repeat([1, 300], 500)
    assert not Monitor().update([*y, *[0] * 500], [*p, *[0.003] * 500], sample_weight=weight).alarm


def test_the_mixture_stays_at_one_without_evidence():
    evidence = Evidence.none()
    for number in range(50):
        evidence = evidence.after(number, np.zeros(len(SHOCK_SIZES)), np.zeros(SHAPE))
        assert evidence.e_value(number + 1) == pytest.approx(1)


def test_repeated_rows_count_once_with_their_cluster():
    def alarms(**options):
        monitor = Monitor()
        repeated = ([column.repeat(20) for column in batch(seed, rows=100)] for seed in range(10))
        return [monitor.update(*each, **options) for each in repeated][-1]

    plain = Monitor()
    once = [plain.update(*batch(seed, rows=100)) for seed in range(10)][-1]
    clustered = alarms(cluster=np.arange(100).repeat(20))
    assert clustered.models["model"].e_value == pytest.approx(
        once.models["model"].e_value, rel=0.05
    )
    assert not clustered.alarm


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
    status = monitor.update(y, {"good": p, "bad": p**4})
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
    for blank in (None, "pending"):
        with pytest.raises(ValueError, match="has an outcome"):
            Monitor().update(late, p, blank=blank)
    assert Monitor().update(late, p, blank="negative") == Monitor().update(y, p)
    known = ~np.isnan(late)
    assert Monitor().update(late, p, blank="missing") == Monitor().update(y[known], p[known])


def test_a_batch_that_lacks_most_scores_is_refused():
    y, p = batch(0)
    few, most = (np.where(np.arange(500) < rows, p, np.nan) for rows in (15, 450))
    with pytest.raises(ValueError, match=r"only 3\.0% of this batch has a score of 'new'"):
        Monitor().update(y, {"old": p, "new": few})
    assert Monitor().update(y, most).batches == 1


def test_a_day_that_is_sent_again_with_a_correction_is_refused():
    monitor, (y, p), day = Monitor(), batch(0), np.full(500, np.datetime64("2025-01-01"))
    monitor.update(y, p, time=day)
    y[0] = ~y[0]
    with pytest.raises(ValueError, match="does not begin after batch 1"):
        monitor.update(y, p, time=day)


@pytest.mark.parametrize("start", [0, 250, 490, 1500, 2990])
def test_identifiers_show_rows_that_are_sent_again(start):
    monitor = Monitor()
    for seed in range(6):
        monitor.update(*batch(seed), id=np.arange(500) + 500 * seed)
    with pytest.raises(ValueError, match=f"these identifiers, in batch {start // 500 + 1}|batch 2"):
        monitor.update(*batch(9), id=(np.arange(500) + start).astype(str))


def test_with_identifiers_batches_may_share_a_day_and_customers_may_return():
    monitor, ids, day = Monitor(), np.arange(500), np.full(500, np.datetime64("2025-01-01"))
    monitor.update(*batch(0), time=day, id=ids)
    monitor.update(*batch(1), time=day, id=ids + 500)
    assert monitor.update(*batch(2), time=day + 1, id=ids).batches == 3
    with pytest.raises(ValueError, match="250 of them repeat"):
        monitor.update(*batch(3), time=day + 2, id=ids // 2)
    with pytest.raises(ValueError, match="must have an identifier"):
        monitor.update(*batch(3), time=day + 2, id=[None, *ids[1:]])


def test_the_state_stays_small_and_names_nobody(tmp_path):
    monitor = Monitor()
    for seed in range(100):
        monitor.update(*batch(seed), id=[f"patient {seed}-{row}" for row in range(500)])
    monitor.save(tmp_path / "state.json")
    text = (tmp_path / "state.json").read_text()
    assert len(text) < 80_000
    assert "patient" not in text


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
    with pytest.raises(ValueError, match="does not begin after batch 2"):
        monitor.update(*batch(1), time=days + 45)


def test_a_saved_monitor_goes_on_as_if_it_had_never_stopped(tmp_path):
    monitor = steady(5)
    monitor.update(*batch(5, rows=50_000))
    monitor.save(tmp_path / "state.json")
    assert (tmp_path / "state.json").stat().st_size < 30_000
    resumed = Monitor.load(tmp_path / "state.json")
    assert resumed.update(*batch(6, shift=1)) == monitor.update(*batch(6, shift=1))


FIXTURES = [ROOT / "tests" / "fixtures" / f"monitor_v{version}.json" for version in (1, 2)]


def test_a_state_of_version_1_opens_whole(tmp_path):
    monitor = Monitor.load(FIXTURES[0])
    y, p = [1, 0, 0, 0, 1, 1, 1, 0] * 25, ([0.25] * 4 + [0.75] * 4) * 25
    with pytest.raises(ValueError, match=r"as batch 1 \(January\)"):
        monitor.update(y, {"old": p, "new": p})
    status = monitor.update(y * 2, {"old": p[::-1] * 2, "new": p * 2})
    assert status.batches == 4
    assert status.models["new"].alarm is None
    assert status.models["old"].alarm.since == 2
    assert status.models["old"].e_value > 1e20
    monitor.save(tmp_path / "state.json")
    with pytest.raises(ValueError, match=r"as batch 1 \(January\)"):
        Monitor.load(tmp_path / "state.json").update(y, {"old": p, "new": p})


def test_a_state_of_version_2_opens_whole(tmp_path):
    monitor = Monitor.load(FIXTURES[1])
    monitor.save(tmp_path / "state.json")
    assert json.loads((tmp_path / "state.json").read_text()) == json.loads(FIXTURES[1].read_text())
    with pytest.raises(ValueError, match=r"identifiers, in batch 1 \(January\)"):
        monitor.update([0, 1], {"old": [0.2, 0.6], "new": [0.3, 0.7]}, id=["a7", "a8"])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda state: state.update(version=3), "upgrade caliblab"),
        (lambda state: state.update(format="caliblab-calibrator"), "caliblab-monitor"),
        (lambda state: state.pop("models"), "damaged"),
        (lambda state: state["batches"].pop(), "damaged"),
        (lambda state: state["models"]["new"]["evidence"]["summed"].pop(), "finite"),
        (lambda state: state["models"]["old"]["alarm"].update(since=9), "damaged"),
    ],
)
@pytest.mark.parametrize("fixture", FIXTURES)
def test_a_damaged_state_is_refused(tmp_path, fixture, damage, message):
    state = json.loads(fixture.read_text())
    damage(state)
    (tmp_path / "state.json").write_text(json.dumps(state))
    with pytest.raises(ValueError, match=message):
        Monitor.load(tmp_path / "state.json")
