import numpy as np
import pandas as pd
import polars as pl
import pytest
from datasets import uniform
from numpy.testing import assert_allclose
from reference import distances as reference
from scipy.spatial import distance as scipy_distance

from hiercluster._threads import start_crew
from hiercluster.distance import cdist, pdist
from hiercluster.distance._groups import to_groups
from hiercluster.distance._prepared import prepare_against

COLUMNS = {"age": [20.0, 30.0, None], "plan": ["a", "b", "a"], "member": [True, None, False]}
EXPECTED = [1, 1 / 2, 1]


def test_numbers_with_gaps_and_weights():
    X, w = uniform(70, 5) * [1, 10, 100, 1, 1], np.arange(1.0, 6)
    X[uniform(70, 5, seed=1) < 0.3] = np.nan
    ranges = np.nanmax(X, axis=0) - np.nanmin(X, axis=0)
    expected = scipy_distance.pdist(X, lambda x, y: reference.gower(x, y, ranges, w))
    assert_allclose(pdist(X, "gower", w=w), expected, rtol=1e-14)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"age": "Int64", "plan": "category", "member": "boolean"}),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"plan": pl.Categorical, "age": pl.Int32}),
        list(zip(*COLUMNS.values(), strict=True)),
    ],
)
def test_mixed_tables(table):
    assert_allclose(pdist(table, "gower"), EXPECTED)
    assert_allclose(cdist(table[1:], table, "gower"), [[1, 0, 1], [1 / 2, 1, 0]])


def test_weights_by_name():
    assert_allclose(pdist(pd.DataFrame(COLUMNS), "gower", w={"plan": 3}), [1, 1 / 4, 1])
    with pytest.raises(ValueError, match="'plans', which is no column"):
        pdist(pd.DataFrame(COLUMNS), "gower", w={"plans": 3})


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["low", "mid", "top"], ["low", "mid", "high", "top"], ordered=True),
        pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-04"]),
        pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-04"], utc=True),
        pd.to_timedelta([0, 1, 3], "h"),
    ],
)
def test_ordered_columns(column):
    assert_allclose(pdist(pd.DataFrame({"x": column}), "gower"), [1 / 3, 1, 2 / 3])


def test_new_rows_use_the_training_ranges_and_categories():
    training = pd.DataFrame({"x": [0, 10], "kind": ["a", "b"], "same": 5})
    new = pd.DataFrame({"x": [5, 100], "kind": ["b", "new"], "same": [5, 6]})
    with start_crew() as crew:
        found = to_groups(*prepare_against(new, training, "gower"), [0, 1], 2, "min", crew)
    assert_allclose(found, [[1.5 / 3, 0.5 / 3], [1, 1]])


def test_numbers_that_were_read_as_text_are_refused():
    digits = list("0123456789")
    with pytest.raises(ValueError, match=r"'\?' at row 10"):
        pdist(pd.DataFrame({"x": [*digits, "?"]}), "gower")
    with pytest.raises(ValueError, match="'0,5' at row 0"):
        pdist(pd.DataFrame({"x": [f"{digit},5" for digit in digits]}), "gower")
    for categories in (digits, ["1", "2", "more"], pd.Categorical([*digits, "?"])):
        assert (pdist(pd.DataFrame({"x": categories}), "gower") == 1).all()


def test_bad_tables():
    with pytest.raises(ValueError, match=r"column 0 \('x'\) mixes numbers.*'n/a' at row 1"):
        pdist(pd.DataFrame({"x": [1.5, "n/a", 2.5]}), "gower")
    with pytest.raises(ValueError, match=r"infinite.*row 1"):
        pdist([[1.0], [np.inf]], "gower")
    table = pd.DataFrame(COLUMNS)
    with pytest.raises(ValueError, match="Column 0 is 'age' in XA, but 'member' in XB"):
        cdist(table, table.iloc[:, ::-1], "gower")
