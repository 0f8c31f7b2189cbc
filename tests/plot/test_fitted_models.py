"""The plots, on the library's own estimators."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from datasets import blobs, uniform
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import make_pipeline

import hiercluster as hc


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("make", [hc.AgglomerativeClustering, hc.DivisiveClustering])
def test_a_dendrogram_has_the_frames_names_and_the_models_clusters(make):
    names = [f"r{i}" for i in range(20)]
    model = make(3).fit(pd.DataFrame(blobs(20, 2), names))
    ax = hc.plot.dendrogram(model)
    leaves = [names[leaf] for leaf in hc.leaves_list(model.linkage_matrix_)]
    assert [label.get_text() for label in ax.get_xticklabels()] == leaves
    assert legend_of(ax)[:3] == [f"{c} ({n})" for c, n in enumerate(np.bincount(model.labels_))]


def test_a_silhouette_under_a_function_of_the_whole_table():
    X = blobs(60, 3)
    model = hc.AgglomerativeClustering(4, linkage="average", metric=pairwise_distances).fit(X)
    score = hc.silhouette_score(X, model.labels_)
    assert legend_of(hc.plot.silhouette(X, model))[-1] == f"mean {score:.3f}"


def test_a_mixed_table_is_drawn_as_gower_weighs_it():
    table = pd.DataFrame({"noise": 1000 * uniform(40, 1)[:, 0], "kind": ["a", "b"] * 20})
    model = hc.AgglomerativeClustering(linkage="average", metric="gower").fit(table)
    across = hc.plot.clusters(table, model).collections[0].get_offsets()[:, 0]
    assert abs(across[::2].mean() - across[1::2].mean()) == pytest.approx(1, abs=0.05)


def test_a_pipeline_is_drawn_as_its_last_step_sees_the_rows():
    X, model = blobs(60, 5), hc.AgglomerativeClustering(None, distance_threshold=9)
    pipeline = make_pipeline(PCA(2), model).fit(X)
    seen = pipeline[0].transform(X)
    assert legend_of(hc.plot.dendrogram(pipeline))[-1] == "cut at 9"
    assert np.array_equal(hc.plot.clusters(X, pipeline).collections[0].get_offsets(), seen)
    score = hc.silhouette_score(seen, model.labels_)
    assert legend_of(hc.plot.silhouette(X, pipeline))[-1] == f"mean {score:.3f}"


def test_a_heat_map_refuses_a_tree_of_the_same_rows_in_another_order():
    table = pd.DataFrame(blobs(6, 3), list("abcdef"))
    with pytest.raises(ValueError, match="another order"):
        hc.plot.clustermap(table[::-1], row_tree=hc.AgglomerativeClustering().fit(table))


def test_a_tree_whose_leaves_are_clusters():
    model = hc.DivisiveClustering(4, random_state=0).fit(da.from_array(blobs(90, 2), (30, 2)))
    sizes = np.bincount(np.asarray(model.labels_))
    ax = hc.plot.dendrogram(model)
    assert sorted(label.get_text() for label in ax.get_xticklabels()) == ["0", "1", "2", "3"]
    assert legend_of(ax)[:4] == [f"{cluster} ({size})" for cluster, size in enumerate(sizes)]
