"""Every function that takes a linkage matrix checks it in the same way."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from reference.trees import chain, random_tree
from scipy.cluster import hierarchy as scipy

from hiercluster import hierarchy as hc

N = 12
Y, R = np.arange(N * (N - 1) / 2), np.ones((N - 1, 4))
CALLS = {
    hc.cophenet: (),
    hc.correspond: (Y,),
    hc.cut_tree: (),
    hc.dendrogram: (30, None, None, True, "top", None, False, False, True, True),
    hc.fcluster: (3, "maxclust"),
    hc.inconsistent: (),
    hc.is_monotonic: (),
    hc.leaders: (np.arange(N),),
    hc.leaves_list: (),
    hc.maxRstat: (R, 0),
    hc.maxdists: (),
    hc.maxinconsts: (R,),
    hc.num_obs_linkage: (),
    hc.optimal_leaf_ordering: (Y,),
    hc.to_mlab_linkage: (),
    hc.to_tree: (),
}
every_function = pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__name__)


def damaged_trees(count=150):
    rng = np.random.default_rng(0)
    for seed in range(count):
        Z = random_tree(N, seed)
        row, column = rng.integers(1, N - 1), rng.integers(4)
        right = Z[row, column]
        wrong = [np.nan]
        if column != 2:
            wrong += [np.inf, -np.inf, -1, right + 0.5, 2.0**31, 2.0**63, 1e300]
        if column < 2:
            wrong += [N + row, Z[row, 1 - column], Z[rng.integers(row), column]]
        if column == 3:
            wrong += [0, right - 1, right + 1]
        Z[row, column] = rng.choice(wrong)
        yield Z, row, column


def test_the_names_and_signatures_are_scipy_s():
    def parameters(function):
        return [
            (p.name, p.default, p.kind) for p in inspect.signature(function).parameters.values()
        ]

    assert set(hc.__all__) == {*scipy.__all__, "ClusterWarning"}
    takes_a_tree = set()
    for name in set(scipy.__all__) - {"ClusterWarning"}:
        ours, theirs = parameters(getattr(hc, name)), parameters(getattr(scipy, name))
        assert ours[: len(theirs)] == theirs, name
        if ours[0][0] == "Z":
            takes_a_tree.add(getattr(hc, name))
    assert takes_a_tree == {*CALLS, hc.is_valid_linkage, hc.from_mlab_linkage}


@every_function
def test_a_damaged_row_is_named(function):
    for Z, row, _ in damaged_trees():
        with pytest.raises(ValueError, match=f"matrix: row {row} "):
            function(Z, *CALLS[function])


def test_validators_and_converters_name_it_too():
    for Z, row, column in damaged_trees():
        assert not hc.is_valid_linkage(Z)
        with pytest.warns(hc.ClusterWarning, match=f"tree is .* row {row} "):
            hc.is_valid_linkage(Z, warning=True, name="tree")
        if column < 3:
            with pytest.raises(ValueError, match=f"matrix: row {row} "):
                hc.from_mlab_linkage(Z[:, :3] + [1, 1, 0])


@every_function
def test_a_wrong_shape_is_refused(function):
    Z = chain(N)
    for wrong in (Z[:, :3], Z.T, Z.ravel(), Z[None], Z[:0], 3.0, None, Z.astype(str)):
        with pytest.raises(ValueError, match=r"shape|no rows|text"):
            function(wrong, *CALLS[function])


@every_function
def test_any_container_gives_the_same_result_and_is_left_alone(function):
    Z = chain(N)
    Z.flags.writeable = False
    expected = function(Z, *CALLS[function])
    forms = Z.tolist(), pd.DataFrame(Z), np.asfortranarray(Z), Z.astype(">f4"), Z.astype(np.int16)
    for form in forms:
        assert_equal(function(form, *CALLS[function]), expected)


def test_negative_heights_can_be_cut_but_are_not_called_valid():
    Z = chain(N) - [0, 0, 100, 0]
    assert not hc.is_valid_linkage(Z)
    assert_equal(hc.fcluster(Z, -96, "distance"), hc.fcluster(chain(N), 4, "distance"))
    assert_equal(hc.fcluster(Z, 0.5, R=hc.inconsistent(Z)), hc.fcluster(chain(N), 0.5))
    assert hc.to_tree(Z).dist == -89
