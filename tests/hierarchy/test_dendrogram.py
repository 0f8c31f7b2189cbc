import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from reference.trees import chain, sample_trees
from scipy.cluster import hierarchy as scipy

from hiercluster import hierarchy as hc

TREES = [Z for _, Z in sample_trees(30)]
TRUNCATIONS = [("lastp", p) for p in (-1, 0, 1, 2, 9, 30, 31)] + [("level", p) for p in (0, 1, 4)]
OPTIONS = [
    {},
    *({"truncate_mode": mode, "p": p} for mode, p in TRUNCATIONS),
    *(
        {"count_sort": count, "distance_sort": distance}
        for count, distance in itertools.product(
            [False, True, "descending", "descendent"], repeat=2
        )
    ),
    *({"color_threshold": t} for t in (0, 0.3, 1.0, np.inf, "default")),
    {"labels": np.arange(30) * 1.5, "truncate_mode": "lastp", "p": 20, "show_leaf_counts": False},
    {"leaf_label_func": hex, "truncate_mode": "mtica", "p": 3},
    {"link_color_func": "#{:06}".format, "above_threshold_color": "k"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: ",".join(options))
def test_the_dictionary_is_scipy_s(options):
    for Z in TREES[::2] if "count_sort" in options else TREES:
        ours = hc.dendrogram(Z, no_plot=True, **options)
        theirs = scipy.dendrogram(Z, no_plot=True, **options)
        assert list(ours) == list(theirs)
        if not Z[:, 2].all():  # SciPy can take a merge at height 0 for a leaf.
            del ours["leaves_color_list"], theirs["leaves_color_list"]
        assert ours == theirs


def test_a_leaf_has_the_colour_of_its_own_link_at_height_zero():
    # Six duplicates, whose top merge is centred on leaf 2, and an outlier.
    Z = [[0, 1, 0, 2], [2, 3, 0, 2], [4, 5, 0, 2], [8, 9, 0, 4], [7, 10, 0, 6], [11, 6, 1, 7]]
    assert hc.dendrogram(Z, no_plot=True)["leaves_color_list"] == ["C1"] * 6 + ["C0"]


def pixels(library, Z, **options):
    canvas = FigureCanvasAgg(Figure(figsize=(4, 3), dpi=60))
    library.dendrogram(Z, ax=canvas.figure.subplots(), **options)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba()).astype(int)


@pytest.mark.parametrize("orientation", ["top", "bottom", "left", "right"])
def test_the_picture_is_scipy_s(orientation):
    for options in ({}, {"no_labels": True}, {"truncate_mode": "lastp", "p": 8}):
        options["orientation"] = orientation
        assert_array_equal(pixels(hc, TREES[3], **options), pixels(scipy, TREES[3], **options))


def test_contraction_marks_are_where_scipy_puts_them():
    ours, theirs = Figure().subplots(2)
    options = {"truncate_mode": "lastp", "p": 5, "show_contracted": True, "count_sort": True}
    hc.dendrogram(TREES[3], ax=ours, **options)
    scipy.dendrogram(TREES[3], ax=theirs, **options)
    marks = sorted(map(tuple, ours.collections[-1].get_offsets()))
    assert marks == sorted(tuple(mark.center) for mark in theirs.patches)


def test_a_deep_tree_is_drawn_with_thinned_labels():
    ax = Figure().subplots()
    assert hc.dendrogram(chain(20_000), ax=ax)["leaves"] == list(range(20_000))
    assert sum(len(lines.get_paths()) for lines in ax.collections) == 19_999
    assert [label.get_text() for label in ax.get_xticklabels()[:2]] == ["0", "100"]


def test_labels_are_read_by_position_and_leaves_may_be_left_out():
    labels = pd.Series(["ash", "birch", "cedar"], index=[2, 1, 0])
    layout = hc.dendrogram(chain(3), labels=labels, get_leaves=False, no_plot=True)
    assert (layout["ivl"], layout["leaves"]) == (["ash", "birch", "cedar"], None)


def test_negative_heights_are_in_view():
    ax = Figure().subplots()
    hc.dendrogram(chain(5) - [0, 0, 9, 0], ax=ax)
    assert ax.get_ylim()[0] <= -8 < 0 <= ax.get_ylim()[1]


def test_a_mapping_is_not_read_as_its_keys():
    with pytest.raises(TypeError, match="sequence of names"):
        hc.dendrogram([[0, 1, 1.0, 2]], labels={0: "a", 1: "b"}, no_plot=True)
