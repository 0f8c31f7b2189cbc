"""From a user's table and a metric's name to points that kernels can measure."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.callables import CallablePoints
from _hiercluster.metrics.points import Points
from hiercluster._validation import Floats, is_sparse
from hiercluster.distance._metrics import METRICS, canonical_name, scipy_name
from hiercluster.distance._sparse import read_sparse, sparse_points
from hiercluster.distance._stored import read_stored
from hiercluster.distance._tables import Maker, Table, Tables, read_anything, read_table

_NONE_SHARED = "there is no column in which neither has a missing value (NaN)"
_WHY_UNDEFINED: dict[str | None, str] = {
    "braycurtis": "their sum is zero in every column",
    "gower": _NONE_SHARED,
    "nan_euclidean": _NONE_SHARED,
    "nan_correlation": "one is constant over the columns where neither has a missing value (NaN)",
    "mahalanobis": "its square is negative (NaN), as VI is not positive semi-definite",
    "quadratic": "its square is negative (NaN), as A is not positive semi-definite",
}
_DEGREES: dict[str | None, int] = {"euclidean": 1, "sqeuclidean": 2}
_AMPLE_EXPONENT = 400  # Squares keep room for weights and a linkage's factors.


class Prepared:
    """Checked observations under one metric.

    `metric` is the canonical name, or None for a function. `undefined` flags the rows that have
    no distances; it is None when there are none, as it always is after a strict preparation.
    """

    def __init__(
        self,
        table: Table,
        points: Points,
        metric: str | None,
        plain: bool,
        make: Maker | None = None,
    ) -> None:
        self.points = points
        self.metric = metric
        self.names = table.names
        self.n: int = points.n
        self.undefined: NDArray[np.bool_] | None = table.undefined
        self._table = table
        self._plain = plain
        self._make = make

    @property
    def data(self) -> Floats | None:
        """The rows as C-ordered floats, if they and the metric's name alone give the distances."""
        return self._table.floats if self._plain else None

    def magnified(self) -> "tuple[Prepared, int] | None":
        """If squares of gaps might vanish: the rows in larger units, and the distances' exponent.

        A power of two changes no digit.
        """
        table, degree = self._table, _DEGREES.get(self.metric)
        if not (degree and self._make and table.is_extreme):
            return None
        exponent = max(_AMPLE_EXPONENT - math.frexp(table.greatest)[1], 0)
        larger = Table(np.ldexp(table.cells, exponent), table.name, table.names, table.strict)
        return Prepared(larger, self._make(larger), self.metric, self._plain), degree * exponent

    def shares_memory(self, array: NDArray[Any]) -> bool:
        return isinstance(self._table.cells, np.ndarray) and np.may_share_memory(
            self._table.cells, array
        )

    def undefined_pair(self, i: int, j: int, other: "Prepared | None" = None) -> ValueError:
        """The error for a distance that is not finite. Row `j` is `other`'s, if that is given."""
        if other is None:
            pair = f"{self.names.row(min(i, j))} and {self.names.row(max(i, j))}"
        else:
            pair = f"new {self.names.row(i)} and training {other.names.row(j)}"
        cause = _WHY_UNDEFINED.get(self.metric, "the metric gives NaN or infinity for them")
        return ValueError(f"The distance between {pair} is undefined: {cause}.")


def prepare(X: object, metric: object, *, strict: bool = False, **keywords: Any) -> Prepared:
    """Check `X` for `metric`. If `strict`, a row that has no distances is an error."""
    if metric == "precomputed":
        if keywords:
            raise TypeError(f"metric='precomputed' has no keyword {next(iter(keywords))!r}.")
        return Prepared(*read_stored(X), "precomputed", False)
    return prepare_together({"X": X}, metric, keywords, strict)[0]


def prepare_against(
    X: object, training: object, metric: object, **keywords: Any
) -> tuple[Prepared, Prepared]:
    """Strictly prepare new rows and training rows, with parameters estimated from the latter.

    A panel of either may be asked for distances to the points of the other.
    """
    named = {"X": X, "the training data": training}
    new, old = prepare_together(named, metric, keywords, True, first_training=1)
    return new, old


def prepare_together(
    named: dict[str, object],
    metric: object,
    keywords: dict[str, Any],
    strict: bool,
    first_training: int = 0,
) -> list[Prepared]:
    if callable(metric) and not scipy_name(metric, keywords):
        tables = _read_all(read_anything, named, strict)
        function = functools.partial(metric, **keywords)
        return [Prepared(t, CallablePoints(t.cells, function), None, False) for t in tables]
    name = scipy_name(metric, keywords) or canonical_name(metric)
    entry = METRICS[name]
    for keyword in keywords:
        if keyword not in entry.keywords:
            known = " and ".join(entry.keywords) or "none"
            raise TypeError(f"metric={name!r} has no keyword {keyword!r}. It takes {known}.")
    for X in named.values():
        if type(X) is not np.ndarray and is_sparse(X):
            tables = _read_all(read_sparse, named, strict)
            made = zip(tables, sparse_points(tables, name, keywords), strict=True)
            return [Prepared(table, points, name, False) for table, points in made]
    tables = _read_all(entry.read, named, strict)
    make = entry.fit(Tables(tables, tables[first_training:]), **keywords)
    plain = not keywords and entry.read is read_table
    return [Prepared(table, make(table), name, plain, make) for table in tables]


def _read_all(
    read: Callable[[object, str, bool], Table], named: dict[str, object], strict: bool
) -> list[Table]:
    tables = [read(X, name, strict) for name, X in named.items()]
    first, last = tables[0], tables[-1]
    if first is not last and first.cells.shape[1] != last.cells.shape[1]:
        raise ValueError(
            f"{first.name} and {last.name} must have the same number of columns, but have "
            f"{first.cells.shape[1]} and {last.cells.shape[1]}."
        )
    return tables
