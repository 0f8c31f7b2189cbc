"""Dask arrays as blocks of whole rows. Dask is imported only once the user has passed one."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from hiercluster._options import options
from hiercluster._validation import aligned, require_table
from hiercluster.distance._metrics import canonical_name

# Left to themselves, these metrics would estimate a different parameter from each block.
_ESTIMATED = {"seuclidean": "V", "mahalanobis": "VI", "gower": "each column's range"}


def is_dask_array(data: object) -> bool:
    array = sys.modules.get("dask.array")
    return array is not None and isinstance(data, array.Array)


class Blocks(NamedTuple):
    """`parts[i]` is a delayed NumPy array of rows `starts[i]` to `starts[i + 1]`, never empty."""

    parts: list[Any]
    starts: list[int]

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(np.diff(self.starts).tolist())

    def aligned(self, values: Any) -> list[Any]:
        """Cut a NumPy or Dask array with one entry per row into delayed parts like these."""
        import dask.array as da

        values = with_known_shape(values) if is_dask_array(values) else da.from_array(values)
        return list(values.rechunk((self.sizes,)).to_delayed())

    def join(self, results: Sequence[Any], dtype: DTypeLike, *columns: int) -> Any:
        """The lazy Dask array of one delayed result per block, each with an entry per row."""
        import dask.array as da

        pairs = zip(results, self.sizes, strict=True)
        return da.concatenate([da.from_delayed(r, (size, *columns), dtype) for r, size in pairs])


def with_known_shape(X: Any) -> Any:
    """`X`, or a copy whose chunks have been measured if filtering left them unknown."""
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X


def row_blocks(X: Any) -> Blocks:
    """Cut a table into whole rows."""
    X = with_known_shape(X)
    require_table(X.shape)
    if X.shape[0] == 0:
        raise ValueError(f"X has no rows (shape={X.shape}).")
    X = X.rechunk({1: -1})
    sizes = X.chunks[0]
    parts = [part for part, size in zip(X.to_delayed().ravel(), sizes, strict=True) if size]
    return Blocks(parts, np.cumsum([0, *filter(None, sizes)]).tolist())


def task(function: Callable[..., Any], *arguments: Any) -> Any:
    """Delay a call. It will use one thread, since Dask already runs a task on every core."""
    import dask

    return dask.delayed(_on_one_thread)(function, *arguments)


def compute(*delayed: Any) -> tuple[Any, ...]:
    """Bring results here, fit for the kernels."""
    import dask

    results: tuple[Any, ...] = aligned(dask.compute(*delayed))
    return results


def require_blockwise_metric(metric: Any, keywords: dict[str, Any]) -> None:
    if metric == "precomputed":
        raise ValueError("metric='precomputed' needs distances in memory, not in a Dask array.")
    name = "" if callable(metric) else canonical_name(metric)
    if name in _ESTIMATED and keywords.get(_ESTIMATED[name]) is None:
        raise ValueError(
            f"metric={name!r} estimates {_ESTIMATED[name]} from all the rows, which the blocks of "
            "a Dask array cannot do. Give the parameter, or compute the array first."
        )


@contextlib.contextmanager
def rows_numbered(numbers: Any) -> Iterator[None]:
    """Make an error about a block's row name its place in the whole array, `numbers[row]`."""
    try:
        yield
    except (TypeError, ValueError) as error:
        message = re.sub(r"(?<=\brow )\d+", lambda row: str(numbers[int(row[0])]), str(error))
        error.args = (message,)
        raise


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with options(threads=1, progress=False):
        return function(*aligned(arguments))
