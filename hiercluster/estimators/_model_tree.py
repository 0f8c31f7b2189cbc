"""A fitted model's tree, which knows how the model measures its table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hiercluster._scaling import Scaling, unit_rows
from hiercluster._validation import Names
from hiercluster.estimators._observations import Observations, as_metric
from hiercluster.tree._tree import Reading, Tree


class ModelTree(Tree):
    """If `is_spherical`, heights are euclidean distances between the scaled rows at length 1."""

    def __init__(
        self, Z: ArrayLike, training: Observations, n_columns: int, is_spherical: bool
    ) -> None:
        super().__init__(Z, training.names.rows)
        self._like = training._replace(cells=None, names=Names())
        self._n_columns, self._is_spherical = n_columns, is_spherical

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"model": (self._like, self._n_columns, self._is_spherical)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._like, self._n_columns, self._is_spherical = state["model"]

    def _readings(self, y: Any, metric: Any, keywords: dict[str, Any]) -> Iterator[Reading]:
        if metric == "precomputed" or np.shape(y)[1:] != (self._n_columns,):
            yield from super()._readings(y, metric, keywords)
            return
        like = self._like
        metric = like.metric if metric is None else as_metric(metric)
        is_own = metric == like.metric
        like = like._replace(metric=metric, keywords=(like.keywords if is_own else {}) | keywords)
        # The rows may be scaled already.
        for scaling in [like.scaling] + [Scaling()] * (like.scaling.kind is not None):
            rows = like._replace(scaling=scaling).alike(y).gathered()
            if self._is_spherical and is_own:
                yield unit_rows(rows.scaled().astype(np.float64)), "euclidean", keywords
            else:
                yield rows.arguments()
