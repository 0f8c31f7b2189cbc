"""What bottom-up and top-down models have in common."""

import functools
import io
import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from datasets import blobs, uniform
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

import hiercluster as hc

WARD = hc.AgglomerativeClustering
AVERAGE = functools.partial(hc.AgglomerativeClustering, linkage="average")
DIANA = functools.partial(hc.DivisiveClustering, method="diana")
TWO_MEANS = functools.partial(hc.DivisiveClustering, random_state=0)
MODELS = {"ward": WARD, "average": AVERAGE, "diana": DIANA, "kmeans": TWO_MEANS}
every_model = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
any_metric_model = pytest.mark.parametrize("make", [AVERAGE, DIANA], ids=["average", "diana"])

PEOPLE = """\
name,age,city,member
ann,20,Oslo,true
bob,22,Oslo,true
cat,,Oslo,true
dan,24,Rome,true
eve,60,Lima,false
fay,64,Lima,false
gus,68,,false
"""


def results(model, new):
    fields = "labels_", "linkage_matrix_", "medoid_indices_", "cluster_centers_"
    return [*(getattr(model, name, 0) for name in fields), model.predict(new)]


def assert_same_results(found, expected):
    for a, b in zip(found, expected, strict=True):
        assert_allclose(a, b, atol=1e-12)


@every_model
@pytest.mark.filterwarnings("ignore")
def test_sklearn_checks(make):
    estimator_checks.check_estimator(make())
    estimator_checks.check_clustering("model", make())
    estimator_checks.check_clustering("model", make(), readonly_memmap=True)
    estimator_checks.check_dataframe_column_names_consistency("model", make())


@every_model
def test_auto_and_threshold_cuts(make):
    X = np.repeat(10 * np.eye(4), 20, axis=0) + uniform(80, 4)
    for model in (make("auto"), make(None, distance_threshold=8)):
        assert model.fit(X).n_clusters_ == 4
        assert sorted(model.labels_.reshape(4, 20).mean(axis=1)) == [0, 1, 2, 3]
    assert make("auto").fit(np.ones((5, 2))).n_clusters_ == 1


@every_model
@pytest.mark.parametrize("scale", [None, "standard", "unit"])
def test_centres_are_in_the_users_units_and_medoids_in_the_scaled(make, scale):
    X = blobs(150, 3) * [1, 50, 1] + 7
    scaled = {
        None: X,
        "standard": (X - X.mean(axis=0)) / X.std(axis=0),
        "unit": X / np.linalg.norm(X, axis=1, keepdims=True),
    }[scale]
    model, plain = make(40, scale=scale).fit(X), make(40).fit(scaled)
    D = squareform(pdist(scaled))
    clusters = [np.flatnonzero(model.labels_ == c) for c in range(40)]
    assert_array_equal(model.labels_, plain.labels_)
    assert_array_equal(model.predict(X[::3]), plain.predict(scaled[::3]))
    assert_allclose(model.cluster_centers_, [X[c].mean(axis=0) for c in clusters])
    medoids = [c[D[np.ix_(c, c)].sum(axis=1).argmin()] for c in clusters]
    assert_array_equal(model.medoid_indices_, medoids)


@every_model
def test_every_form_of_a_table_gives_the_same_model(make):
    X, new = (blobs(90, 4) * 8).round(), blobs(20, 4) * 8
    expected = results(make(5).fit(X), new)
    forms = [X.tolist(), X.astype(int), X.astype("f2"), np.asfortranarray(X)]
    if make is not TWO_MEANS:  # It starts its splits of sparse rows differently.
        forms.append(sparse.csr_array(X))
    for table in [*forms, pd.DataFrame(X).astype("Int32")]:
        assert_same_results(results(make(5).fit(table), new), expected)
    frames = pl.DataFrame(X), pl.DataFrame(new)
    assert_same_results(results(make(5).fit(frames[0]), frames[1]), expected)


@pytest.mark.parametrize(
    "params", [{}, {"n_clusters": None, "distance_threshold": 0.5, "compute_full_tree": False}]
)
def test_dask_arrays_bottom_up(params):
    X = blobs(200, 3)
    local = AVERAGE(scale="standard", **params).fit(X)
    model = AVERAGE(scale="standard", **params).fit(da.from_array(X, (70, 2)))
    assert_same_results(results(model, da.from_array(X, 90)), results(local, X))


@every_model
@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
def test_later_edits_to_the_table_or_the_parameters_change_nothing(make, form):
    X, new = blobs(60, 3), blobs(20, 3, seed=1)
    table = pd.DataFrame(X, copy=False) if form is pd.DataFrame else form(X)
    expected, model = results(make(4).fit(form(X.copy())), new), make(4).fit(table)
    {np.array: table, pd.DataFrame: X}.get(form, getattr(table, "data", None))[:] = 0
    model.set_params(n_clusters=2, metric="cosine", scale="unit")
    assert_same_results(results(model, new), expected)


@any_metric_model
def test_precomputed_distances_are_not_kept(make):
    X = blobs(300, 3)
    names = [f"r{i}" for i in range(300)]
    D = squareform(pdist(X))
    model = make(4, metric="precomputed").fit(pd.DataFrame(D, names, names, copy=False))
    D[:] = 0
    assert_array_equal(model.medoid_indices_, make(4).fit(X).medoid_indices_)
    assert model.tree_.labels == names
    assert not hasattr(model, "cluster_centers_")
    assert len(pickle.dumps(model)) < D.nbytes / 10


@every_model
@pytest.mark.parametrize("used", [False, True])
def test_pickling(make, used):
    table = pd.DataFrame(blobs(60, 3), [f"r{i}" for i in range(60)], list("abc"))
    model = make(4, scale="minmax").fit(table)
    if used:
        results(model, table)
    stored = pickle.dumps(model)
    assert b"_hiercluster" not in stored
    assert b"pandas" not in stored
    assert_same_results(results(pickle.loads(stored), table + 1), results(model, table + 1))
    assert pickle.loads(stored).tree_.labels == list(table.index)


@any_metric_model
@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_mixed_tables(make, read):
    table = read(io.StringIO(PEOPLE))[["age", "city", "member"]]
    model = pickle.loads(pickle.dumps(make(metric="gower").fit(table)))
    young, old = model.labels_[[0, -1]]
    assert_array_equal(model.labels_, [young] * 4 + [old] * 3)
    assert model.cluster_centers_[[young, old]].tolist() == [[22, "Oslo", 1], [64, "Lima", 0]]
    new = read(io.StringIO("age,city,member\n70,Bern,false\n,Rome,true"))
    assert_array_equal(model.predict(new), [old, young])


@any_metric_model
def test_gaps(make):
    X = np.array([[0, 100, 1], [2, np.nan, 1], [np.nan, 900, 9], [np.nan, 800, 7]])
    model = make(metric="nan_euclidean", scale="standard").fit(X)
    assert_allclose(model.cluster_centers_[model.labels_[1:3]], [[1, 100, 1], [np.nan, 850, 8]])
    assert model.predict([[np.nan, 700, 6]]) == model.labels_[2]


@every_model
@pytest.mark.parametrize("scale", [None, "standard", "unit"])
@pytest.mark.parametrize(
    ("cell", "fault"), [(np.nan, "missing.*nan_euclidean"), (np.inf, "infinite"), ("?", "gower")]
)
def test_a_bad_cell_is_named(make, scale, cell, fault):
    clean = pd.DataFrame(uniform(4, 2), list("wxyz"), ["a", "b"])
    table = clean.assign(b=[1, 2, cell, 3])
    for call in (make(scale=scale).fit, make(scale=scale).fit(clean).predict):
        with pytest.raises(ValueError, match=fault) as error:
            call(table)
        assert "row 2 ('y'), column 1 ('b')" in str(error.value)


@every_model
@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"n_clusters": 11}, ValueError, "more clusters than rows"),
        ({"n_clusters": 0}, ValueError, "at least 1"),
        ({"n_clusters": 2.5}, TypeError, "whole number"),
        ({"n_clusters": "best"}, ValueError, "auto"),
        ({"n_clusters": None}, ValueError, "Exactly one"),
        ({"distance_threshold": 1}, ValueError, "Exactly one"),
        ({"n_clusters": None, "distance_threshold": np.nan}, ValueError, "distance_threshold"),
        ({"metric": "gower", "scale": "standard"}, ValueError, "scale must be None"),
        ({"metric_params": 3}, TypeError, "dict"),
    ],
)
def test_a_failed_fit_leaves_the_model_as_it_was(make, params, error, message):
    X = blobs(30, 3)
    model = make().fit(X)
    with pytest.raises(error, match=message):
        model.set_params(**params).fit(uniform(10, 2))
    assert_same_results(results(model, X), results(make().fit(X), X))


@every_model
def test_before_fit_and_on_no_rows(make):
    with pytest.raises(NotFittedError):
        _ = make().tree_
    assert make().fit(uniform(9, 2)).predict(np.empty((0, 2))).shape == (0,)


@every_model
def test_a_bad_cell_in_a_dask_array_is_named_by_its_row_in_the_whole(make):
    X = uniform(30, 2)
    model = make().fit(X)
    X[23, 1] = np.nan
    with pytest.raises(ValueError, match="row 23, column 1"):
        model.predict(da.from_array(X, 10)).compute()


def test_a_row_with_an_undefined_distance_is_no_medoid():
    X = [[0, np.nan], [0, 0], [1, 1], [np.nan, 1]]
    model = AVERAGE(1, metric="nan_euclidean", connectivity=np.eye(4, k=1)).fit(X)
    assert model.medoid_indices_ == [1]


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_the_cell_that_made_a_column_text_is_the_one_named(read):
    with pytest.raises(ValueError, match=r"'#DIV/0!'\) at row 2, column 1 \('b'\)"):
        WARD().fit(read(io.StringIO("a,b\n1,2.5\n3,4\n5,#DIV/0!")))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("model", "metric", "keywords"),
    [
        (WARD(scale="standard"), "euclidean", {}),
        (AVERAGE(scale="standard", metric="cosine"), "cosine", {}),
        (
            DIANA(scale="standard", metric="minkowski", metric_params={"p": 3}),
            "minkowski",
            {"p": 3},
        ),
        (TWO_MEANS(scale="standard"), "euclidean", {}),
    ],
)
def test_the_dynamic_cut_measures_as_the_model_does(model, metric, keywords):
    table = pd.DataFrame(blobs(200, 3) * [1, 50, 2000])
    scaled = (table - table.mean()) / table.std(ddof=0)
    y = pdist(scaled, metric, **keywords)
    expected = hc.Tree(model.fit(table).linkage_matrix_).cut_dynamic(y, min_size=8)
    assert expected.max() > 1
    for tree in (model.tree_, pickle.loads(pickle.dumps(model.tree_))):
        for data in (table, table.to_numpy().tolist(), scaled, y):
            assert_array_equal(tree.cut_dynamic(data, min_size=8), expected)
        assert_array_equal(tree.cut_dynamic(table, min_size=8, metric=metric), expected)


@pytest.mark.filterwarnings("error")
def test_the_dynamic_cut_of_stored_distances_and_of_directions():
    X = blobs(200, 3)
    tree = AVERAGE(metric="precomputed").fit(squareform(pdist(X))).tree_
    assert_array_equal(tree.cut_dynamic(squareform(pdist(X))), tree.cut_dynamic(X))
    tree = TWO_MEANS(metric="cosine").fit(X).tree_
    chords = pdist(X / np.linalg.norm(X, axis=1, keepdims=True))
    assert_array_equal(tree.cut_dynamic(X), tree.cut_dynamic(chords))


@pytest.mark.parametrize("make", [WARD, hc.KMeans])
def test_numbered_columns_must_keep_their_order(make):
    table = pd.DataFrame(blobs(30, 3))
    model = make(2).fit(table)
    assert_array_equal(model.predict(table), model.predict(table.to_numpy()))
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[[2, 0, 1]])


def test_errors_say_what_to_do_about_dates_and_about_other_objects():
    table = pd.DataFrame({"size": [1, 2, 3], "day": pd.date_range("2020", periods=3)})
    with pytest.raises(TypeError, match=r"column 1 \('day'\).*gower"):
        AVERAGE().fit(table)
    with pytest.raises(TypeError, match="array of numbers, not dict"):
        AVERAGE().fit({"size": [1, 2, 3]})


def test_pickles_name_only_classes_that_must_not_move():
    """Users' files hold these paths, so a class that moves has to leave its name behind."""
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            if "hiercluster" in module:
                named.add(f"{module}.{name}")
            return super().find_class(module, name)

    X = blobs(30, 2)
    models = [make(2, scale="standard").fit(X) for make in (*MODELS.values(), hc.KMeans)]
    for model in models:
        model.predict(X)
    Recorder(io.BytesIO(pickle.dumps([models, models[0].tree_]))).load()
    assert sorted(named) == [
        "hiercluster._kmeans.inputs.Geometry",
        "hiercluster._kmeans.top_down.Planes",
        "hiercluster._kmeans.top_down.TopDown",
        "hiercluster._scaling.Scaling",
        "hiercluster._validation.Names",
        "hiercluster.estimators._agglomerative.AgglomerativeClustering",
        "hiercluster.estimators._divisive.DivisiveClustering",
        "hiercluster.estimators._kmeans.KMeans",
        "hiercluster.estimators._model_tree.ModelTree",
        "hiercluster.estimators._observations.Observations",
    ]


def test_centres_of_rows_whose_sum_overflows():
    X = np.array([[1.5e308], [1.7e308], [-1.0], [-3.0]])
    model = hc.AgglomerativeClustering(2, scale="unit").fit(X)
    assert_allclose(np.sort(model.cluster_centers_[:, 0]), [-2, 1.6e308], rtol=1e-15)
