"""Linkage in which only clusters that a graph connects may merge."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _hiercluster.graphs.contraction import Contraction
from _hiercluster.graphs.edges import edge_lengths, label_components, shortest_bridges
from _hiercluster.linkage.labelling import linkage_matrix
from hiercluster import _memory
from hiercluster._engines.methods import METHODS
from hiercluster._threads import Crew
from hiercluster._validation import as_observations, as_sparse_rows, is_sparse
from hiercluster.distance._prepared import Prepared

Edges = NDArray[np.intp]

_MOST_EDGES = 2**30 - 1
_BYTES_PER_EDGE = 128
# Stale candidates shape scikit-learn's ties, so this many are kept where ties have no rule.
_STALE_CANDIDATES = 1 << 24


def constrained_linkage(
    prepared: Prepared, method: str, connectivity: Any, crew: Crew
) -> tuple[NDArray[np.float64], int]:
    """Return the linkage matrix, and the number of connected components that the graph had.

    The rows and their children are in scikit-learn's order, and heights may fall. `prepared` is
    strict, and has two rows or more.
    """
    if METHODS[method].is_geometric and (prepared.metric != "euclidean" or prepared.data is None):
        raise ValueError(
            f"With connectivity, {method} linkage needs dense rows and the euclidean metric. "
            "Single, complete, average and weighted linkage take any rows and metric."
        )
    edges = read_edges(connectivity, prepared.n)
    labels = label_components(prepared.n, edges)
    n_components = int(labels.max()) + 1
    _require_room(prepared, method, len(edges), n_components)
    try:
        if n_components > 1:
            warnings.warn(
                f"the number of connected components of the connectivity matrix is {n_components} "
                "> 1. The closest points of each two components are being connected.",
                stacklevel=3,
            )
            bridges = shortest_bridges(prepared.points, labels, crew)
            edges = np.concatenate([edges, np.sort(bridges)[:, ::-1]])
        return _merge_along(edges, prepared, method, crew), n_components
    except FloatingPointError as pair:
        raise prepared.undefined_pair(*pair.args) from None


def read_edges(connectivity: Any, n: int) -> Edges:
    """Each pair (i, j), i > j, that the matrix or its transpose marks."""
    read = as_sparse_rows if is_sparse(connectivity) else as_observations
    graph = read(connectivity, "connectivity")
    if graph.shape != (n, n):
        raise ValueError(
            f"connectivity must have a row and a column for each of the {n} observations, but its "
            f"shape is {graph.shape}."
        )
    rows, columns = (graph + graph.T).nonzero()
    below = rows > columns
    return np.stack([rows[below], columns[below]], axis=1, dtype=np.intp)


def _require_room(prepared: Prepared, method: str, n_edges: int, n_components: int) -> None:
    n_edges += n_components * (n_components - 1) // 2
    job = f"Linkage on a graph of {n_components:,} connected component(s)"
    X = prepared.data
    other_bytes = 160 * prepared.n + 16 * _stale_room(prepared.n, method)
    if X is not None and METHODS[method].is_geometric:
        other_bytes += 16 * X.size
    _memory.require(lambda edges: other_bytes + _BYTES_PER_EDGE * edges, n_edges, job, "edges")
    if n_edges > _MOST_EDGES:
        raise ValueError(f"{job} has {n_edges:,} edges, and the limit is {_MOST_EDGES:,}.")


def _stale_room(n: int, method: str) -> int:
    return (
        0 if method == "single" or METHODS[method].is_geometric else min(n * n, _STALE_CANDIDATES)
    )


def _merge_along(edges: Edges, prepared: Prepared, method: str, crew: Crew) -> NDArray[np.float64]:
    n, code = prepared.n, METHODS[method].code
    if method == "single":
        edges = edges[:, ::-1]
    edges = edges.take(np.argsort(edges[:, 0] * n + edges[:, 1], kind="stable"), axis=0)
    Z: NDArray[np.float64]
    if METHODS[method].is_geometric:
        Z = Contraction(n, edges, code, 2 * len(edges), X=prepared.data).merge_all(crew)
        return Z
    lengths = edge_lengths(prepared.points, edges, crew)
    if method == "single":
        Z = linkage_matrix(edges, lengths, True, n, oriented=True)
    else:
        room = 2 * len(edges) + _stale_room(n, method)
        Z = Contraction(n, edges, code, room, lengths=lengths).merge_all(crew)
    return Z
