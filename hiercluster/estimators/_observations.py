"""The table that a tree model was fitted on, and how the model measures it."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hiercluster._dask import is_dask_array, with_known_shape
from hiercluster._engines.inputs import gather
from hiercluster._scaling import Scaling, fit_scaling
from hiercluster._validation import (
    NamedRows,
    Names,
    as_real_array,
    as_sparse_rows,
    is_sparse,
    names_of,
    refuse_infinite,
    require_table,
)
from hiercluster.distance._forms import count_observations
from hiercluster.distance._metrics import canonical_name
from hiercluster.distance._prepared import Prepared, prepare
from hiercluster.distance._tables import TEXT_REMEDY


class Observations(NamedTuple):
    """`cells` are in the user's units: an array, sparse or Dask rows, a frame, or distances."""

    cells: Any
    names: Names
    metric: Any  # A canonical name, "precomputed" or a function.
    keywords: dict[str, Any]
    scaling: Scaling

    @property
    def n(self) -> int:
        shape = self.cells.shape
        return int(shape[0] if len(shape) == 2 else count_observations(shape[0]))

    @property
    def d(self) -> int:
        return self.n if self.metric == "precomputed" else int(self.cells.shape[1])

    @property
    def has_matrix(self) -> bool:
        """Whether distances come as a whole matrix, given or made by the user's function."""
        return self.metric == "precomputed" or takes_whole_table(self.metric)

    def scaled(self) -> Any:
        if is_dask_array(self.cells) and self.scaling.kind is not None:
            rows = self.cells.rechunk({1: -1}).astype(np.float64)
            return rows.map_blocks(self.scaling.apply, meta=rows._meta)
        return self.scaling.apply(self.cells)

    def named(self, table: Any = None) -> Any:
        """A form of the table, by default the scaled one, with the names that errors should use."""
        table = self.scaled() if table is None else table
        has_names = any(axis is not None for axis in self.names)
        return NamedRows(table, *self.names) if has_names and type(table) is np.ndarray else table

    def arguments(self) -> tuple[Any, Any, dict[str, Any]]:
        """The data, metric and keywords to pass to a function like `linkage`."""
        if takes_whole_table(self.metric):
            return self.metric(self.scaled(), **self.keywords), "precomputed", {}
        return self.named(), self.metric, self.keywords

    def prepared(self) -> Prepared:
        table, metric, keywords = self.arguments()
        return prepare(table, metric, strict=True, **keywords)

    def alike(self, X: Any) -> "Observations":
        """New rows, to be scaled and measured as these are."""
        cells = _read_cells(X, self.metric, self.scaling.kind)
        require_table(cells.shape)
        return self._replace(cells=cells, names=names_of(X))

    def gathered(self) -> "Observations":
        """The same, in this process's memory."""
        if not is_dask_array(self.cells):
            return self
        return self._replace(cells=_read_cells(gather(self.cells), self.metric, self.scaling.kind))

    def take(self, rows: NDArray[np.intp] | None) -> "Observations":
        if rows is None:
            return self
        cells = getattr(self.cells, "iloc", self.cells)[rows]
        return self._replace(cells=cells, names=Names(None, self.names.columns))

    def detached(self) -> "Observations":
        """The same, safe from the user's later edits. Stored distances are too large to keep."""
        cells = None if self.metric == "precomputed" else copy.deepcopy(self.cells)
        keywords = self.keywords if callable(self.metric) else copy.deepcopy(self.keywords)
        return self._replace(cells=cells, keywords=keywords)


def read_observations(X: Any, metric: Any, metric_params: Any, scale: Any) -> Observations:
    """Check the parameters and the table's shape. Its values are the metric's to judge."""
    metric = as_metric(metric)
    if not (metric_params is None or isinstance(metric_params, Mapping)):
        raise TypeError(f"metric_params must be a dict or None, not {metric_params!r}.")
    if scale is not None and metric in ("precomputed", "gower"):
        why = "divides each column by its range" if metric == "gower" else "has no columns to scale"
        raise ValueError(f"metric={metric!r} {why}, so scale must be None, not {scale!r}.")
    cells = _read_cells(X, metric, scale)
    names = Names(*(None if axis is None else _as_list(axis) for axis in names_of(X)))
    if metric == "precomputed" and names.rows is None:
        names = Names(names.columns, names.columns)
    if metric != "precomputed" or cells.ndim != 1:
        require_table(cells.shape)
        if cells.shape[0] < 2:
            raise ValueError(f"A tree needs at least 2 rows, and X has {cells.shape[0]} sample(s).")
    if is_dask_array(cells):
        from hiercluster._kmeans.distributed import fit_dask_scaling

        scaling = fit_dask_scaling(scale, cells)
    else:
        scaling = fit_scaling(scale, cells)
    return Observations(cells, names, metric, dict(metric_params or {}), scaling)


def as_metric(metric: Any) -> Any:
    if callable(metric) or (isinstance(metric, str) and metric == "precomputed"):
        return metric
    return canonical_name(metric)


def _read_cells(X: Any, metric: Any, scale: Any) -> Any:
    if is_dask_array(X):
        return with_known_shape(X)
    if is_sparse(X) and metric != "precomputed":
        return as_sparse_rows(X)
    if metric == "gower":
        return X if hasattr(X, "columns") or isinstance(X, np.ndarray) else np.array(X, object)
    if callable(metric) and scale is None and np.asarray(X).dtype.kind in "OUST":
        return np.asarray(X)
    cells = as_real_array(X, text_remedy=TEXT_REMEDY)
    if scale is None:
        return cells
    refuse_infinite(cells, names_of(X))  # Scaling would spread it over its column.
    return cells.astype(np.float64, order="C", copy=False)


def _as_list(names: Any) -> list[Any]:
    return names.tolist() if hasattr(names, "tolist") else list(names)


def takes_whole_table(metric: Any) -> bool:
    """scikit-learn calls a metric on the table, and SciPy on two rows. Its signature tells."""
    if not callable(metric):
        return False
    try:
        parameters = inspect.signature(metric).parameters.values()
    except (TypeError, ValueError):
        return False
    required = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return len(required) == 1
