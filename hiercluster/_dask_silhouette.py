"""Silhouettes of a Dask array. A task holds two blocks; labels and results come to the caller."""

from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from hiercluster._dask import compute, require_blockwise_metric, row_blocks, rows_numbered, task
from hiercluster._silhouette import Silhouette, encode_labels, from_sums
from hiercluster._threads import start_crew
from hiercluster.distance._groups import Indices, to_groups
from hiercluster.distance._prepared import prepare, prepare_against


def dask_silhouette(X: Any, labels: Any, metric: Any, keywords: dict[str, Any]) -> Silhouette:
    require_blockwise_metric(metric, keywords)
    source = row_blocks(X)
    names, codes, counts = encode_labels(labels, source.starts[-1])
    pieces = np.split(codes, source.starts[1:-1])
    measure = metric, keywords
    parts = [
        task(_checked, part, start, measure)
        for part, start in zip(source.parts, source.starts, strict=False)
    ]
    delayed_codes = [dask.delayed(piece) for piece in pieces]
    results = []
    for i, part in enumerate(parts):
        sums = task(_sums_within, part, source.starts[i], delayed_codes[i], len(names), measure)
        for j in (*range(i + 1, len(parts)), *range(i)):
            sums = task(_add_sums, sums, part, parts[j], delayed_codes[j], measure)
        results.append(task(from_sums, sums, delayed_codes[i], counts))
    whole = Silhouette(*map(np.concatenate, zip(*compute(*results), strict=True)))
    return whole._replace(neighbor=names[whole.neighbor])


def _checked(rows: Any, start: int, measure: tuple[Any, dict[str, Any]]) -> Any:
    """So that a bad row is blamed under its own number, before it meets another block."""
    with rows_numbered(range(start, start + len(rows))):
        prepare(rows, measure[0], strict=True, **measure[1])
    return rows


def _sums_within(
    rows: Any, start: int, codes: Indices, n_clusters: int, measure: tuple[Any, dict[str, Any]]
) -> NDArray[np.float64]:
    with rows_numbered(range(start, start + len(rows))), start_crew() as crew:
        points = prepare(rows, measure[0], strict=True, **measure[1])
        return to_groups(points, points, codes, n_clusters, "sum", crew).T


def _add_sums(
    sums: NDArray[np.float64],
    rows: Any,
    others: Any,
    codes: Indices,
    measure: tuple[Any, dict[str, Any]],
) -> NDArray[np.float64]:
    points, members = prepare_against(rows, others, measure[0], **measure[1])
    with start_crew() as crew:
        return sums + to_groups(points, members, codes, len(sums), "sum", crew).T
