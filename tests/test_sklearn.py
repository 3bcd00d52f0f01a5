"""`CalibratedClassifier`, and the plain calibrators inside scikit-learn's tools."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_is_fitted

import caliblab as cl
from caliblab.calibrators import CALIBRATORS
from caliblab.calibrators.matrix import MATRIX_CALIBRATORS
from caliblab.sklearn import CalibratedClassifier
from multiclass_support import matrix_sample
from support import sample

PAIRS = SVC(decision_function_shape="ovo")


def data(classes=2, rows=900):
    X, y = make_classification(
        rows, 12, n_informative=4, n_redundant=6, n_classes=classes, random_state=0
    )
    return X, np.array(["no", "yes", "maybe", "never"])[y]


def expected_failures(estimator):
    why = "weights express importance, so a weight of 2 is not as much evidence as two rows"
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return {} if estimator.weights_are_counts else dict.fromkeys(checks, why)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        CalibratedClassifier(LogisticRegression()),
        CalibratedClassifier(RidgeClassifier(), cv=3, ensemble=True, weights_are_counts=True),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 4])
def test_it_repairs_naive_bayes_and_its_calibrator_is_the_whole_repair(classes, tmp_path):
    X, y = data(classes, 3000)
    fitted, new = CalibratedClassifier(GaussianNB()).fit(X[:2000], y[:2000]), X[2000:]
    raw = GaussianNB().fit(X[:2000], y[:2000]).predict_proba(new)
    assert log_loss(y[2000:], fitted.predict_proba(new)) < 0.95 * log_loss(y[2000:], raw)
    assert fitted.report_.verdict.repair == "blend"
    cl.save_calibrator(fitted.calibrator_, tmp_path / "c.json")
    deployed = cl.load_calibrator(tmp_path / "c.json").predict(fitted.estimator_.predict_proba(new))
    expected = pickle.loads(pickle.dumps(fitted)).predict_proba(new)
    np.testing.assert_array_equal(deployed, expected[:, 1] if classes == 2 else expected)


@pytest.mark.parametrize(
    ("model", "response"), [(GaussianNB(), "predict_proba"), (SVC(), "decision_function")]
)
def test_the_repair_is_fitted_on_out_of_fold_scores(model, response):
    X, y = data()
    scores, logits = cross_val_predict(model, X, y, method=response), response != "predict_proba"
    expected = cl.Platt().fit(scores, y == "yes", logits=logits)
    fitted = CalibratedClassifier(model, "platt", ensemble=False).fit(X, y)
    whole = getattr(model.fit(X, y), response)(X)
    np.testing.assert_allclose(fitted.predict_proba(X)[:, 1], expected.predict(whole))


def test_the_folds_are_pooled_by_their_square_roots():
    # The two folds' models say 0.1 and 0.5: odds of 1/9 and 1, pooled to odds of 0.382.
    y = np.array([1] + [0] * 9 + [1, 0] * 5)
    halves = np.arange(10), np.arange(10, 20)
    fitted = CalibratedClassifier(DummyClassifier(), cv=[halves, halves[::-1]], ensemble=True).fit(
        y[:, None], y
    )
    [[no, yes]] = fitted.estimator_.predict_proba([[0]])
    assert (yes / no, yes + no) == pytest.approx(((3 - 5**0.5) / 2, 1))


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_row_that_is_tested_twice_by_the_same_model_keeps_its_score(model, classes):
    X, y = data(classes)
    folds = list(StratifiedKFold(3).split(X, y))
    once, twice = (
        CalibratedClassifier(model, "temperature", cv, ensemble=False).fit(X, y).predict_proba(X)
        for cv in (folds, folds + folds[:1])
    )
    np.testing.assert_allclose(once, twice, atol=1e-5)


@pytest.mark.parametrize("prefix", ["", "a long label " * 5])
def test_a_column_of_text_gives_the_model_its_labels_and_gets_them_back(prefix):
    X, y = data(3)
    column = pd.Series([prefix + str(label) for label in y], dtype=object)
    found = CalibratedClassifier(LogisticRegression(class_weight={f"{prefix}yes": 3}))
    numbered = CalibratedClassifier(LogisticRegression(class_weight={2: 3}))
    numbered.fit(X, np.unique(y, return_inverse=True)[1])
    assert found.fit(X, column).predict_proba(X) == pytest.approx(numbered.predict_proba(X))
    assert found.predict(X).tolist() == [sorted(set(column))[k] for k in numbered.predict(X)]
    assert found.classes_.dtype == object


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()])
@pytest.mark.parametrize("classes", [2, 3])
def test_rows_that_lack_a_frozen_models_class_are_refused(model, classes):
    X, y = data(classes)
    frozen, kept = CalibratedClassifier(FrozenEstimator(model.fit(X, y))), y != "yes"
    for rows in ((X[kept], y[kept]), (X, y, kept)):
        with pytest.raises(ValueError, match=r"lack a class \('yes'\)"):
            frozen.fit(*rows)


def test_a_rare_class_may_be_absent_by_chance():
    X, y = data(3)
    y[:3] = "rare"
    model = LogisticRegression().fit(X, y)
    with pytest.warns(UserWarning, match=r"lack a class \('rare'\)"):
        fitted = CalibratedClassifier(FrozenEstimator(model)).fit(X[600:], y[600:])
    assert log_loss(y, fitted.predict_proba(X)) < 1.02 * log_loss(y, model.predict_proba(X))


def test_a_frozen_estimator_is_not_refitted():
    X, y = data(3)
    model = GaussianNB().fit(X[:300], y[:300])
    fitted = CalibratedClassifier(FrozenEstimator(model)).fit(X, y)
    expected = cl.MatrixBlend().fit(model.predict_proba(X), y, classes=model.classes_)
    np.testing.assert_allclose(fitted.predict_proba(X), expected.predict(model.predict_proba(X)))
    with pytest.raises(ValueError, match="does not know the labels 'never'"):
        fitted.fit(*data(4))


@pytest.mark.parametrize("cv", [5, None, GroupKFold(3)])
def test_groups_stay_whole(cv):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 3)).repeat(5, axis=0), rng.integers(2, size=100).repeat(5)
    order = rng.permutation(500)
    memorising = CalibratedClassifier(KNeighborsClassifier(1), cv=cv)
    fitted = memorising.fit(X[order], y[order], groups=order // 5)
    assert fitted.predict_proba(X).max() < 0.7


@pytest.mark.parametrize(
    ("cv", "rows"), [(TimeSeriesSplit(2), 600), (RepeatedStratifiedKFold(random_state=0), 900)]
)
def test_each_tested_row_counts_once(cv, rows):
    X, y = data()
    fitted = CalibratedClassifier(GaussianNB(), cv=cv, ensemble=True).fit(X, y)
    assert fitted.calibrator_.origin_.rows == rows
    assert isinstance(fitted.estimator_, GaussianNB) == (rows < 900)


def test_a_class_that_no_fold_both_trains_on_and_tests_is_refused():
    X, y = load_iris(return_X_y=True)  # sorted by class, 50 of each
    with pytest.raises(ValueError, match="3 of 3 folds lack a class"):
        CalibratedClassifier(GaussianNB(), cv=KFold(3)).fit(X, y)
    sites = np.where(y == 2, 0, np.arange(150) % 5)
    with pytest.raises(ValueError, match=r"1 of 5 folds lack a class \('2'\)"):
        CalibratedClassifier(GaussianNB(), cv=GroupKFold()).fit(X, y, groups=sites)


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()])
def test_folds_from_before_a_class_first_occurs_are_left_out(model):
    X, y = data(3)
    y[:300] = np.where(y[:300] == "maybe", "no", y[:300])
    with pytest.warns(UserWarning, match="2 of 5 folds lack a class"):
        fitted = CalibratedClassifier(model, cv=TimeSeriesSplit()).fit(X, y)
    assert fitted.calibrator_.origin_.rows == 450


def test_weights_reach_a_pipelines_model_and_the_repair():
    X, y = data()
    X, weight = pd.DataFrame(X).add_prefix("x"), np.where(y == "yes", 1.0, 9.0)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    fitted = CalibratedClassifier(model).fit(X, y, weight)
    for probability in (fitted.predict_proba(X), fitted.estimator_.predict_proba(X)):
        assert np.average(probability[:, 1], weights=weight) == pytest.approx(0.1, abs=0.01)
    assert fitted.feature_names_in_[0] == "x0"
    with pytest.warns(UserWarning, match="KNeighborsClassifier takes no weights"):
        CalibratedClassifier(KNeighborsClassifier()).fit(X, y, weight)


class Recording(GaussianNB):
    """Keeps what its fit was given."""

    def fit(self, X, y, sample_weight=None, eval_set=None, margin=None):
        self.given_ = {"sample_weight": sample_weight, "eval_set": eval_set, "margin": margin}
        assert margin is None or (margin == X[:, 0]).all()
        return super().fit(X, y, sample_weight)


def test_fit_parameters_reach_the_model_and_those_by_row_follow_the_folds():
    X, y = data()
    watched = [(X[:9], y[:9])]
    fitted = CalibratedClassifier(Recording()).fit(X, y, eval_set=watched, margin=X[:, 0])
    assert fitted.estimator_.given_["eval_set"] is watched
    piped = CalibratedClassifier(make_pipeline(Recording())).fit(X, y, recording__margin=X[:, 0])
    assert len(piped.estimator_[-1].given_["margin"]) == len(y)
    with pytest.warns(UserWarning, match="'eval_set' is unused"):
        CalibratedClassifier(FrozenEstimator(fitted)).fit(X, y, eval_set=watched)


@pytest.mark.parametrize("request_", [True, False, None, "importance"])
def test_routing_gives_the_model_what_scikit_learns_own_wrapper_gives_it(request_):
    X, y = data()
    params = {"sample_weight": np.where(y == "yes", 1.0, 9.0)}
    if request_ == "importance":
        params["importance"] = np.arange(1.0, 901)
    with config_context(enable_metadata_routing=True):
        model = Recording().set_fit_request(sample_weight=request_)
        ours, theirs = CalibratedClassifier(model, ensemble=True), CalibratedClassifierCV(model)
        if request_ is None:
            for each in (ours, theirs):
                with pytest.raises(UnsetMetadataPassedError):
                    each.fit(X, y, **params)
            return
        expected = theirs.fit(X, y, **params).calibrated_classifiers_[0].estimator.given_
        found = ours.fit(X, y, **params).estimator_.estimators_[0].given_
    np.testing.assert_equal(found, expected)
    level = np.average(ours.predict_proba(X)[:, 1], weights=params["sample_weight"])
    assert level == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("cv", [5, GroupKFold(3)])
def test_routed_groups_reach_the_folds_from_an_outer_loop(cv):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 3)).repeat(5, axis=0), rng.integers(2, size=100).repeat(5)
    order, model = rng.permutation(500), CalibratedClassifier(KNeighborsClassifier(1), cv=cv)
    options = {"cv": GroupKFold(2), "params": {"groups": order // 5}, "return_estimator": True}
    with config_context(enable_metadata_routing=True):
        found = cross_validate(model, X[order], y[order], **options)
    assert found["estimator"][0].predict_proba(X).max() < 0.8


class Sampler(FunctionTransformer):
    def fit_resample(self, X, y):
        return X, y


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(make_pipeline(StandardScaler(), GaussianNB()), {}, cv=2),
        GridSearchCV(KNeighborsClassifier(), {}, cv=2),
        make_pipeline(Sampler(), GaussianNB()),
        RFECV(LogisticRegression(), step=6, cv=2),
        OneVsRestClassifier(GaussianNB()),
        VotingClassifier([("near", KNeighborsClassifier())], voting="soft"),
    ],
)
def test_weights_that_a_model_may_not_take_serve_the_repair_with_a_warning(model):
    X, y = data()
    weight = np.where(y == "yes", 1.0, 9.0)
    with pytest.warns(UserWarning, match="only the repair uses them"):
        fitted = CalibratedClassifier(model).fit(X, y, weight)
    level = np.average(fitted.predict_proba(X)[:, 1], weights=weight)
    assert level == pytest.approx(0.1, abs=0.025)


def test_a_search_or_a_vote_still_passes_weights_on():
    X, y = data()
    search, vote = (
        GridSearchCV(Recording(), {}),
        VotingClassifier([("a", Recording())], voting="soft"),
    )
    search, vote = (CalibratedClassifier(m).fit(X, y, np.ones(900)) for m in (search, vote))
    for model in (search.estimator_.best_estimator_, vote.estimator_.estimators_[0]):
        assert len(model.given_["sample_weight"]) == 900


@pytest.mark.parametrize("depth", [None, 6])
def test_around_a_single_tree_fresh_rows_are_calibrated(depth):
    X, y = data(rows=24_000)
    tree = DecisionTreeClassifier(max_depth=depth, random_state=0)
    fresh = CalibratedClassifier(tree).fit(X[:4000], y[:4000]).predict_proba(X[4000:])
    assert cl.Platt().fit(fresh, y[4000:] == "yes").slope_ == pytest.approx(1, abs=0.15)


def test_costs_choose_the_cheapest_class():
    X, y = data()
    fitted = CalibratedClassifier(GaussianNB(), cost_fp=1, cost_fn=9).fit(X, y)
    assert ((fitted.predict(X) == "yes") == (fitted.predict_proba(X)[:, 1] > 0.1)).all()
    assert fitted.report_.settings.cost_fn == 9
    X, y = data(3)
    fitted = CalibratedClassifier(GaussianNB(), cost_matrix="yes -> *: 20").fit(X, y)
    weighed = fitted.predict_proba(X) * np.where(fitted.classes_ == "yes", 20, 1)
    assert (fitted.predict(X) == fitted.classes_[weighed.argmax(axis=1)]).all()


@pytest.mark.parametrize(
    ("classes", "options", "message"),
    [
        (2, {"method": "sigmoid"}, "method must be one of temperature, prior_shift"),
        (3, {"method": "beta"}, "method must be one of temperature, isotonic, blend"),
        (2, {"cost_fn": 5}, "needs both"),
        (3, {"cost_fp": 1, "cost_fn": 5}, "for two classes"),
        (4, {"estimator": PAIRS}, "one-against-one"),
        (3, {"estimator": PAIRS}, "one-against-one"),
        (3, {"estimator": make_pipeline(StandardScaler(), PAIRS)}, "one-against-one"),
        (3, {"estimator": GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]})}, "against"),
        (3, {"estimator": FrozenEstimator(clone(PAIRS).fit(*data(3, 200)))}, "one-against-one"),
        (2, {"estimator": Ridge()}, "Ridge gives no scores"),
        (2, {"estimator": SVC(kernel="precomputed")}, "precomputed kernel"),
    ],
)
def test_refusals(classes, options, message):
    with pytest.raises(ValueError, match=message):
        CalibratedClassifier(**{"estimator": GaussianNB()} | options).fit(*data(classes, 200))


@pytest.mark.parametrize("kind", [*CALIBRATORS.values(), *MATRIX_CALIBRATORS.values()])
def test_a_plain_calibrator_works_in_scikit_learns_tools(kind):
    y, X = sample(0) if kind in CALIBRATORS.values() else matrix_sample(0)
    X = np.column_stack([1 - X, X]) if X.ndim == 1 else X
    with pytest.raises(NotFittedError):
        check_is_fitted(kind())
    check_is_fitted(fitted := kind().fit(X, y))
    pipeline = make_pipeline(FunctionTransformer(), kind()).fit(X, y)
    np.testing.assert_array_equal(pipeline.predict(X), fitted.predict(X))
    first = kind().fit(X[len(y) // 2 :], y[len(y) // 2 :]).predict(X[:1])
    np.testing.assert_allclose(cross_val_predict(kind(), X, y, cv=2)[:1], first)
    assert -1 < GridSearchCV(kind(), {}).fit(X, y).best_score_ < 0


def test_a_search_finds_the_prevalence_that_a_model_was_trained_on():
    y, p = sample(1, 4000, temperature=1, prevalence_shift=-2)
    balanced = cl.PriorShift(source=y.mean(), target=0.5).predict(p)
    search = GridSearchCV(cl.PriorShift(), {"source": [0.1, 0.5, 0.9]}).fit(balanced, y)
    assert search.best_params_ == {"source": 0.5}


def test_the_core_does_not_import_scikit_learn():
    code = "import sys, caliblab; caliblab.Blend().fit([1], [1]); print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
