import numpy as np
import pytest
from datasets import blobs
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import hiercluster as hc
from hiercluster._threads import start_crew
from hiercluster.distance._groups import to_groups
from hiercluster.distance._prepared import prepare, prepare_against
from hiercluster.distance._stored import stored_to_groups


def by_hand(distances, labels, how):
    return np.column_stack([getattr(np, how)(distances[:, labels == k], axis=1) for k in range(7)])


@pytest.mark.parametrize("how", ["sum", "min", "max"])
@pytest.mark.parametrize("memory", [None, 2e4])
def test_among_one_set_of_points(how, memory):
    X, labels = blobs(700, 5), np.arange(700) % 7
    prepared = prepare(X, "euclidean", strict=True)
    with hc.options(memory=memory), start_crew() as crew:
        found = to_groups(prepared, prepared, labels, 7, how, crew)
    assert_allclose(found, by_hand(cdist(X, X), labels, how), rtol=1e-13)


@pytest.mark.parametrize("how", ["sum", "min", "max"])
def test_new_rows_use_the_training_variances(how):
    new, training, labels = 3 * blobs(90, 5, seed=1), blobs(200, 5), np.arange(200) % 7
    distances = cdist(new, training, "seuclidean", V=training.var(axis=0, ddof=1))
    with start_crew() as crew:
        found = to_groups(*prepare_against(new, training, "seuclidean"), labels, 7, how, crew)
    assert_allclose(found, by_hand(distances, labels, how), rtol=1e-13)
    assert_allclose(stored_to_groups(distances, labels, 7, how), found, rtol=1e-13)


@pytest.mark.parametrize("how", ["sum", "min", "max"])
def test_an_undefined_pair_is_named(how):
    pair = prepare_against([[1, 1], [1, np.nan]], [[1, 2], [3, 4], [np.nan, 1]], "nan_euclidean")
    with start_crew() as crew, pytest.raises(ValueError, match="new row 1 and training row 2"):
        to_groups(*pair, [0, 0, 0], 1, how, crew)
