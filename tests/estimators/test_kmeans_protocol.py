"""scikit-learn's protocol and bad input, for both K-means estimators."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from children import run_python
from datasets import blobs
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

from hiercluster import KMeans, MiniBatchKMeans

pytestmark = pytest.mark.parametrize("Model", [KMeans, MiniBatchKMeans])
EXCUSED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "as for scikit-learn's: starts are random"
    for kind in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(Model):
    checks.check_estimator(Model(), expected_failed_checks=EXCUSED)
    for check in (
        checks.check_clustering,
        checks.check_clusterer_compute_labels_predict,
        checks.check_estimators_partial_fit_n_features,
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_output_transform_pandas,
    ):
        check(Model.__name__, Model())


def test_unit_rows_whose_mean_overflows_are_refused(Model):
    with pytest.raises(ValueError, match="too large"):
        Model(1, scale="unit").fit([[1.7e308], [-1.7e308]])


def test_metadata_routing(Model):
    X, weights = blobs(200, 6), np.arange(200) % 4
    plain = Model(3, random_state=0).fit(X, sample_weight=weights)
    with config_context(enable_metadata_routing=True):
        unasked = make_pipeline(Model(3, random_state=0))
        assert unasked.fit(X).score(X) == unasked[0].score(X)
        with pytest.raises(ValueError, match="not explicitly set as requested"):
            unasked.fit(X, sample_weight=weights)
        model = Model(3, random_state=0).set_fit_request(sample_weight="w")
        asked = clone(make_pipeline(model.set_score_request(sample_weight=True)))
        assert asked.fit(X, w=weights).score(X, sample_weight=weights) == -plain.inertia_


def test_pipeline_search_and_pickle(Model):
    X = blobs(200, 6, centres=4)
    pipeline = make_pipeline(PCA(3), Model(random_state=0, scale="standard"))
    name = f"{Model.__name__.lower()}__n_clusters"
    search = GridSearchCV(pipeline, {name: [1, 4]}, cv=2).fit(X)
    assert search.best_params_ == {name: 4}
    saved = pickle.dumps(search.best_estimator_)
    assert b"_hiercluster" not in saved
    assert_array_equal(pickle.loads(saved).predict(X), search.predict(X))
    assert repr(clone(Model(3, scale="unit"))) == f"{Model.__name__}(n_clusters=3, scale='unit')"


def test_scikit_learn_is_not_imported(Model):
    program = (
        f"import sys; from {Model.__module__} import {Model.__name__} as Model\n"
        "Model(2).fit([[0], [1], [5]]).transform([[2]])\n"
        "assert not {'sklearn', 'scipy', 'pandas', 'dask'} & set(sys.modules)"
    )
    run_python("-c", program)


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_changed_columns_are_refused(Model, Frame):
    a, b = blobs(30, 2).T
    model = Model(2).fit(Frame({"a": a, "b": b}))
    assert list(model.feature_names_in_) == ["a", "b"]
    for method in model.predict, model.transform, model.score:
        with pytest.raises(ValueError, match="same order"):
            method(Frame({"b": b, "a": a}))
        with pytest.raises(ValueError, match="unseen at fit time:\n- c"):
            method(Frame({"a": a, "c": b}))
        with pytest.raises(ValueError, match="X has 3 features"):
            method(blobs(5, 3))


@pytest.mark.parametrize("d", [3, 20])
@pytest.mark.parametrize("options", [{}, {"scale": "standard"}, {"metric": "cosine"}])
@pytest.mark.parametrize(("cell", "cause"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_a_bad_cell_is_named(Model, d, options, cell, cause):
    X = pd.DataFrame(blobs(100, d)).add_prefix("c")
    model = Model(3, **options).fit(X)
    X.iloc[71, 2] = cell
    for method in model.predict, model.transform, model.score, model.fit:
        with pytest.raises(ValueError, match=rf"{cause}.* row 71, column 2 \('c2'\)"):
            method(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 11}, "more clusters than rows"),
        ({"n_clusters": 0}, "n_clusters must be at least 1"),
        ({"n_clusters": 2.5}, "n_clusters must be a whole number"),
        ({"init": "kmeans++"}, r"Did you mean 'k-means\+\+'"),
        ({"init": np.zeros((8, 3))}, r"initial centers \(8, 3\)"),
        ({"init": np.full((8, 2), np.nan)}, "init has a missing value"),
        ({"n_init": 0}, "n_init"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
        ({"metric": "cityblock"}, "euclidean, cosine"),
        ({"random_state": "seed"}, "random_state"),
    ],
)
def test_bad_parameters(Model, options, message):
    model = Model(**options)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(blobs(10, 2))
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(blobs(10, 2))


def test_bad_weights_magnitudes_and_directions(Model):
    X = blobs(10, 2)
    with pytest.raises(ValueError, match=r"negative weight \(-1\) at row 4"):
        Model(2).fit(X, sample_weight=3 - np.arange(10))
    with pytest.raises(ValueError, match="too large"):
        Model(2).fit(X * 1e200)
    with pytest.raises(ValueError, match="too large"):
        Model(2).fit(X).predict(X * 1e200)
    with pytest.raises(ValueError, match="too small"):
        Model(2).fit(X * 1e-200)
    X[6] = 0
    for form in np.asarray, sparse.csr_array:
        with pytest.raises(ValueError, match="all zeros at row 6"):
            Model(2, metric="cosine").fit(form(X))
