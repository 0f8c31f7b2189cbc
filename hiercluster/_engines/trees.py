"""A linkage matrix from checked distances or observations."""

import contextlib
import math

import numpy as np
from numpy.typing import NDArray

from _hiercluster.linkage.chain import merge_by_chain
from _hiercluster.linkage.generic import merge_by_heap
from _hiercluster.linkage.space import Space
from _hiercluster.neighbors.filter_rows import FILTERED_METRICS
from _hiercluster.spaces.geometric import TooManyTies
from _hiercluster.spaces.triangle import Triangle
from hiercluster._engines.choice import choose_space
from hiercluster._engines.geometric import filtered_space, kd_space, probe
from hiercluster._engines.inputs import Source
from hiercluster._engines.methods import METHODS, Method
from hiercluster._engines.rows import is_worth_storing, row_space
from hiercluster._engines.single import single_from_distances, single_from_points
from hiercluster._engines.stored import Stored, index_condensed, is_not_finite
from hiercluster._threads import Crew
from hiercluster.distance._pairwise import condensed
from hiercluster.distance._prepared import Prepared

LinkageMatrix = NDArray[np.float64]


def build_tree(source: Source, method_name: str, crew: Crew) -> LinkageMatrix:
    if isinstance(source, Stored):
        return _from_distances(source, method_name, crew)
    return _from_points(source, method_name, crew)


def _from_distances(stored: Stored, method_name: str, crew: Crew) -> LinkageMatrix:
    method, floor = METHODS[method_name], stored.floor
    if method.is_geometric and floor < 0:
        value, place = stored.describe_first(lambda chunk: chunk == stored.least)
        raise ValueError(
            f"method={method_name!r} needs euclidean distances, but there is a negative one "
            f"({value}) at {place}. Single, complete, average and weighted linkage accept it."
        )
    if method_name == "single":
        return single_from_distances(stored.values, stored.offsets, floor, crew)

    scale = _safe_scale(max(stored.greatest, -stored.least), method)
    triangle = Triangle(stored.values, stored.offsets, floor, scale, stored.is_mirrored)
    Z = merge_all(row_space(triangle, method, crew), None, method)
    if scale != 1:
        if scale < 1 and np.abs(Z[:, 2]).max() > np.finfo(np.float64).max * scale:
            raise ValueError("The distances are too large: merge heights overflow. Rescale them.")
        Z[:, 2] /= scale
    return Z


def _from_points(prepared: Prepared, method_name: str, crew: Crew) -> LinkageMatrix:
    method = METHODS[method_name]
    if method.is_geometric and prepared.metric != "euclidean":
        raise ValueError(
            f"method={method_name!r} requires the distance metric to be Euclidean, not "
            f"{prepared.metric or 'a function'}. Single, complete, average and weighted linkage "
            "take any metric."
        )
    if method_name == "single":
        return single_from_points(prepared, crew)
    X, metric = prepared.data if prepared.metric in FILTERED_METRICS else None, prepared.metric
    if X is not None and metric is not None:
        name = choose_space(method_name, metric, *X.shape, lambda: probe(X, metric, crew))
        with contextlib.suppress(TooManyTies):
            if name == "kd":
                return merge_all(*kd_space(X, metric, method, prepared.points, crew), method)
            if name == "filtered":
                space = filtered_space(X, metric, method, prepared.points, crew)
                return merge_all(space, None, method)
    return _by_rows(prepared, method_name, crew)


def _by_rows(prepared: Prepared, method_name: str, crew: Crew) -> LinkageMatrix:
    """Rows are computed when needed or, where that is slower and memory allows, all in advance."""
    method = METHODS[method_name]
    try:
        if is_worth_storing(prepared.points, method, crew):
            stored = index_condensed(condensed(prepared, crew), crew)
            if math.isnan(stored.least):
                raise FloatingPointError(*stored.first_pair(is_not_finite))
            return _from_distances(stored, method_name, crew)
        return merge_all(row_space(prepared.points, method, crew), None, method)
    except FloatingPointError as pair:
        raise prepared.undefined_pair(*pair.args) from None


def merge_all(space: Space, rows: NDArray[np.intp] | None, method: Method) -> LinkageMatrix:
    """Run the method's algorithm. The space's point i is row `rows[i]`, or i if that is None."""
    (merge_by_chain if method.is_reducible else merge_by_heap)(space)
    Z: LinkageMatrix = space.linkage_matrix(rows)
    return Z


def _safe_scale(largest: float, method: Method) -> float:
    """A power of two, which changes no digit, that keeps the method's arithmetic in range."""
    if method.is_geometric:
        return math.ldexp(1.0, min(440 - math.frexp(largest)[1], 1023))
    return 2.0**-64 if largest > 1e280 else 1.0
