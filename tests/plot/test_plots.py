import subprocess
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from datasets import blobs
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from reference.trees import chain, random_tree
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

from hiercluster import hierarchy, plot
from hiercluster.plot._style import colors_of
from hiercluster.tree import Tree

pytestmark = pytest.mark.filterwarnings("error")

X = blobs(20, 4, centres=4)
Z = hierarchy.linkage(X, "ward")
AWKWARD = [f"_$\\no{{{i}$" for i in range(20)]  # As mathematics, it would not even parse.


class Model:
    """The attributes that plots read, with labels in an order of the model's own."""

    def __init__(self, scale=None):
        self.scale = scale

    def fit(self, X):
        self.tree_ = Tree(hierarchy.linkage(X, "ward"))
        self.labels_ = np.array([2, 0, 3, 1])[self.tree_.cut(4)]
        return self


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def drawn_words(figure):
    figure.canvas.draw()
    return " ".join(text.get_text() for text in figure.findobj(Text))


def stem_colors(ax):
    """The colour at the foot of each leaf of an upright dendrogram."""
    (lines,) = ax.collections
    pairs = zip(lines.get_segments(), lines.get_colors(), strict=True)
    feet = {ends[0, 0]: color[:3] for ends, color in pairs if ends[:, 1].min() == 0}
    return [feet[place] for place in range(len(feet))]


def test_a_label_has_one_colour_in_every_plot():
    model = Model().fit(X)
    colors = colors_of(model.labels_)
    tree = plot.dendrogram(model)
    assert_array_equal(stem_colors(tree), colors[list(map(int, ticks(tree.xaxis)))])
    assert_array_equal(plot.clusters(X, model).collections[0].get_facecolors()[:, :3], colors)
    bands = plot.silhouette(X, model).collections[0].get_facecolors()[:, :3]
    assert_array_equal(bands, colors_of(np.arange(4)))
    heat = plot.clustermap(X, row_tree=model, row_annotations=model)
    assert_array_equal(heat.figure.axes[3].images[0].get_array()[:, 0], colors[heat.row_order])
    assert len(np.unique(colors_of(np.arange(-1, 500)), axis=0)) == 501


@pytest.mark.parametrize("cut", [{}, {"n_clusters": 5}, {"n_clusters": 20}, {"height": 2.5}])
def test_the_line_is_at_the_cut_that_is_coloured(cut):
    ax = plot.dendrogram(Z, **cut)
    labels = Tree(Z).cut(**cut or {"n_clusters": Tree(Z).largest_gap()})
    assert_array_equal(Tree(Z).cut(height=ax.lines[0].get_ydata()[0]), labels)
    assert_array_equal(stem_colors(ax), colors_of(labels[hierarchy.leaves_list(Z)]))


@pytest.mark.parametrize("make", [random_tree, chain])
def test_a_large_tree_is_folded_with_counts(make):
    names = ticks(plot.dendrogram(make(50_000), n_clusters=3).xaxis)
    counts = [int(name[1:-1].replace(",", "")) if name[0] == "(" else 1 for name in names]
    assert (len(counts), sum(counts)) == (40, 50_000)


def test_given_or_empty_axes_are_used_and_limit_the_leaves():
    figure, (small, empty) = plt.subplots(1, 2, figsize=(4, 3))
    assert plot.dendrogram(random_tree(90), ax=small) is small
    assert len(ticks(small.xaxis)) < 20
    assert plot.dendrogram(Z) is empty
    assert plot.dendrogram(Z).figure is not figure


@pytest.mark.parametrize("orientation", ["top", "bottom", "left", "right"])
def test_names_stay_text_in_a_dendrogram(orientation):
    ax = plot.dendrogram(Tree(Z, AWKWARD), clusters=AWKWARD[:2] * 10, orientation=orientation)
    words = drawn_words(ax.figure)
    assert all(name in words for name in AWKWARD)
    assert f"{AWKWARD[1]} (10)" in words


def test_names_stay_text_elsewhere():
    table = pd.DataFrame(X[:, :2], AWKWARD, AWKWARD[:2])
    labels = AWKWARD[2:4] * 10
    for figure, names in [
        (plot.clusters(table, labels).figure, AWKWARD[:4]),
        (plot.silhouette(table, labels).figure, AWKWARD[2:4]),
        (plot.clustermap(table, row_annotations={"_$x^$": labels}).figure, [*AWKWARD, "_$x^$"]),
    ]:
        words = drawn_words(figure)
        assert all(name in words for name in names)


@pytest.mark.parametrize("heights", [(0, 0, 0), (-5, -4, -1), (1, 2, np.inf), (3, 2, 1)])
def test_odd_heights_stay_in_view(heights):
    odd = chain(4)
    odd[:, 2] = heights
    ax = plot.dendrogram(odd)
    drawn = np.array(ax.collections[0].get_segments())[..., 1]
    assert ax.get_ylim()[0] <= drawn.min() <= drawn.max() <= ax.get_ylim()[1]


def test_clustermap_draws_z_scores_in_the_order_of_its_trees():
    table = pl.DataFrame(X, schema=list("abcd"))
    result = plot.clustermap(table, z_score=True, method="complete")
    scores = scale(X, axis=1)
    for tree, order, rows in [
        (result.row_tree, result.row_order, scores),
        (result.column_tree, result.column_order, scores.T),
    ]:
        assert_allclose(tree.linkage_matrix, hierarchy.linkage(rows, "complete"))
        assert_array_equal(order, hierarchy.leaves_list(tree.linkage_matrix))
    picture = result.ax.images[0].get_array()
    assert_allclose(picture, scores[result.row_order][:, result.column_order])
    assert ticks(result.ax.xaxis) == ["abcd"[j] for j in result.column_order]
    assert (result.ax.get_xlim(), result.ax.get_ylim()) == ((-0.5, 3.5), (19.5, -0.5))


def test_clustermap_averages_rows_that_outnumber_the_pixels():
    table = np.arange(6000.0)[:, None]
    result = plot.clustermap(table, row_tree=False)
    assert (result.row_tree, result.column_tree) == (None, None)
    assert_array_equal(result.ax.images[0].get_array(), table[1::3])


def test_annotations_are_matched_by_name_and_errors_use_names():
    table = pd.DataFrame(X, index=[f"g{i}" for i in range(20)])
    kinds = pd.Series(np.arange(20) % 3, table.index)
    result = plot.clustermap(table, row_annotations=kinds[::-1])
    bar = result.figure.axes[3].images[0].get_array()[:, 0]
    assert_array_equal(bar, colors_of(result.row_order % 3))
    with pytest.raises(ValueError, match="no value for 'g0'"):
        plot.clustermap(table, row_annotations=kinds[1:])
    table.loc["g7"] = 1.0
    with pytest.raises(ValueError, match=r"row 7 \('g7'\)"):
        plot.clustermap(table, z_score=True, metric="correlation")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("d", [5, 150])
def test_clusters_projects_on_the_principal_components(d, form):
    rows = blobs(200, d) + 3
    ax = plot.clusters(form(rows), np.arange(200) % 2)
    pca = PCA(2, svd_solver="full").fit(rows)
    assert_allclose(ax.collections[0].get_offsets(), pca.transform(rows), atol=1e-6)
    assert f"{pca.explained_variance_ratio_[1]:.0%}" in ax.get_ylabel()


def test_clusters_draws_narrow_tables_as_they_are_and_keeps_rare_clusters():
    rows = blobs(200_000, 2)
    points = plot.clusters(rows, np.arange(200_000) < 5).collections[0].get_offsets()
    assert len(points) < 52_000
    assert_array_equal(points[:5], rows[:5])
    line = plot.clusters(X[:, :1], np.arange(20) % 2).collections[0].get_offsets()
    assert_array_equal(line[:, 0], X[:, 0])


def test_a_model_s_scale_is_applied():
    model = Model("standard").fit(X)
    mean = plot.silhouette(X, model).lines[0].get_xdata()[0]
    assert mean == pytest.approx(silhouette_score(scale(X), model.labels_))
    points = plot.clusters(X, model).collections[0].get_offsets()
    assert_allclose(points, PCA(2).fit_transform(scale(X)), atol=1e-9)


def test_a_model_s_metric_is_applied():
    model = Model().fit(X)
    model.metric, model.metric_params = "minkowski", {"p": 1}
    mean = plot.silhouette(X, model).lines[0].get_xdata()[0]
    assert mean == pytest.approx(silhouette_score(X, model.labels_, metric="cityblock"))


def test_a_sampled_silhouette_says_so():
    ax = plot.silhouette(X, np.arange(20) % 2, sample_size=12)
    assert "12 of the 20" in ax.get_xlabel()


def test_elbow_rings_the_picks():
    choice = SimpleNamespace(
        k=[1, 2, 3], inertia=[9, 3, 2], height_gap=None, picks={"elbow": 2, "silhouette": 3}
    )
    points = [line.get_xydata().tolist() for line in plot.elbow(choice).lines]
    assert points == [[[1, 9], [2, 3], [3, 2]], [[2, 3]], [[3, 2]]]
    with pytest.raises(ValueError, match="no height_gap"):
        plot.elbow(choice, measure="height_gap")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.dendrogram(Model()), "Call fit"),
        (lambda: plot.dendrogram(Z, n_clusters=2, height=1), "at most one"),
        (lambda: plot.dendrogram(Z[::-1]), "row 0"),
        (lambda: plot.clusters(X, [0, 1]), "20 rows"),
        (lambda: plot.clustermap(X, z_score=0), "True"),
        (lambda: plot.clustermap(X, column_tree=Z), "20 leaves"),
        (lambda: plot.clustermap(X, column_annotations={"a": [1]}), r"\['a'\] needs 4"),
        (lambda: plot.silhouette(X, [0] * 20), "at least 2"),
        (lambda: plot.elbow([1, 2]), "choose_k"),
    ],
)
def test_bad_input_is_refused_before_a_figure_is_made(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
    assert not plt.get_fignums()


def test_matplotlib_is_needed_only_for_drawing():
    script = (
        "import sys; sys.modules['matplotlib'] = None; import hiercluster.plot as p;"
        "from hiercluster import dendrogram as d; Z = [[0, 1, 1, 2]]; d(Z, no_plot=True);"
        "print('laid out'); p.dendrogram(Z)"
    )
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "laid out" in child.stdout
    assert "hiercluster[plot]" in child.stderr
