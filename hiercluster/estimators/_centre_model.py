"""What `KMeans` and `MiniBatchKMeans` share: a set of centres, and their use on new rows."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from hiercluster._dask import is_dask_array
from hiercluster._kmeans.inputs import METRICS, Centres, Geometry, as_table
from hiercluster._kmeans.local import LocalData, Plan
from hiercluster._kmeans.new_rows import label_rows, measure_rows
from hiercluster._kmeans.starts import STARTS, as_centres
from hiercluster._parameters import (
    as_count,
    as_flag,
    as_random_state,
    as_weights,
    require_enough_rows,
)
from hiercluster._scaling import fit_scaling
from hiercluster._threads import Crew, start_crew
from hiercluster._validation import (
    Floats,
    Names,
    is_sparse,
    names_of,
    require_choice,
    require_finite,
)
from hiercluster.estimators._base import Clusterer

if TYPE_CHECKING:
    from hiercluster._kmeans.distributed import DaskData

_CONTAINERS = ("default", "pandas", "polars")
Request = bool | str | None


class CentreModel(Clusterer):
    n_clusters: int
    init: Any
    n_init: int | str
    random_state: Any
    metric: str
    scale: str | None
    refine: bool

    cluster_centers_: Floats
    labels_: Any
    inertia_: float
    distortion_: float
    _metadata_request: Any

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        raise NotImplementedError

    def fit_predict(self, X: Any, y: object = None, sample_weight: Any = None) -> Any:
        """Fit, and return each row's cluster."""
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if hasattr(self, "labels_") else self.predict(X)

    def fit_transform(self, X: Any, y: object = None, sample_weight: Any = None) -> Any:
        """Fit, and return each row's distance to each centre."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: Any) -> Any:
        """Return each row's nearest centre, counting from 0. A Dask array gives a lazy one."""
        return self._map_rows(label_rows, X, np.int32)

    def transform(self, X: Any) -> Any:
        """Return each row's distance to each centre, after scaling and under the model's metric."""
        self._require_fitted()
        distances = self._map_rows(measure_rows, X, None, len(self.cluster_centers_))
        return distances if is_dask_array(X) else self._in_container(distances, X)

    def score(self, X: Any, y: object = None, sample_weight: Any = None) -> float:
        """Return the inertia of `X` about the centres, negated so that higher is better."""
        self._require_fitted()
        with start_crew() as crew:
            data = self._read(X, sample_weight, crew, self._geometry)
            return -self._in_own_metric(data.evaluate(self._working_centres())[1])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of `transform`'s columns: "kmeans0", "kmeans1" and so on."""
        self._require_fitted()
        if input_features is not None:
            if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    "input_features should have length equal to the number of features "
                    f"({self.n_features_in_}), not {len(input_features)}."
                )
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{j}" for j in range(len(self.cluster_centers_))], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make `transform` return an array ("default"), or a "pandas" or "polars" frame."""
        if transform is not None:
            # scikit-learn's `clone` copies an attribute of this name.
            self._sklearn_output_config = {
                "transform": require_choice(transform, _CONTAINERS, "output")
            }
        return self

    def set_fit_request(self, *, sample_weight: Request) -> Self:
        """For scikit-learn's metadata routing: whether `fit` takes weights, or by what name."""
        return self._request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: Request) -> Self:
        """As `set_fit_request`, for `score`."""
        return self._request("score", sample_weight)

    def get_metadata_routing(self) -> Any:
        """Return the requests for weights, as scikit-learn's `MetadataRequest`."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):  # scikit-learn's `clone` copies this attribute.
            return get_routing_for_object(self._metadata_request)
        requests = MetadataRequest(owner=type(self).__name__)
        for method in (requests.fit, requests.score):
            method.add_request(param="sample_weight", alias=None)
        return requests

    def _request(self, method: str, sample_weight: Request) -> Self:
        requests = self.get_metadata_routing()
        getattr(requests, method).add_request(param="sample_weight", alias=sample_weight)
        self._metadata_request = requests
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.scale in (None, "unit")
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags

    def _read(
        self, X: Any, sample_weight: Any, crew: Crew, geometry: Geometry | None = None
    ) -> "LocalData | DaskData":
        """Read new rows in the fitted `geometry`; or training rows, learning one from them."""
        if is_dask_array(X):
            from hiercluster._kmeans.distributed import DaskData, fit_dask_scaling

            if geometry is not None:
                self._require_same_columns(X, X.shape[-1])
            geometry = geometry or self._learn_geometry(fit_dask_scaling, X)
            return DaskData(X, sample_weight, geometry, crew)
        table, names = as_table(X), names_of(X)
        if geometry is not None:
            self._require_same_columns(X, table.shape[1])
        if self.scale is not None and not is_sparse(table):
            require_finite(table, "X", names)
        geometry = geometry or self._learn_geometry(fit_scaling, table)
        return LocalData(table, as_weights(sample_weight, table.shape[0]), geometry, names, crew)

    def _learn_geometry(self, fit: Callable[[object, Any], Any], table: Any) -> Geometry:
        spherical = require_choice(self.metric, METRICS, "metric") == "cosine"
        return Geometry(fit(self.scale, table), spherical)

    def _plan(self, data: "LocalData | DaskData", n_random_starts: int) -> tuple[Plan, int]:
        """Check the shared parameters. Return a run's plan and the number of runs."""
        k, init = as_count(self.n_clusters, "n_clusters"), self.init
        require_enough_rows(data.n, k)
        named = isinstance(init, str)
        if isinstance(self.n_init, str):
            require_choice(self.n_init, ["auto"], "n_init")
            n_runs = 1 if named and init == "k-means++" else n_random_starts
        else:
            n_runs = as_count(self.n_init, "n_init")
        if named:
            require_choice(init, STARTS, "init")
        elif not callable(init):
            init, n_runs = data.geometry.apply(as_centres(init, k, data.d), Names(), "init"), 1
        # Given centres draw nothing, and seeding a generator costs more than a small fit.
        random = None if isinstance(init, np.ndarray) else as_random_state(self.random_state)
        return Plan(k, init, random, as_flag(self.refine, "refine") and named), n_runs

    def _set_centres(
        self, data: "LocalData | DaskData", centres: Centres, *, continued: bool = False
    ) -> None:
        """If `continued`, the centres stand for earlier rows too."""
        geometry = data.geometry
        if geometry.scaling.kind == "unit":
            # The rows' lengths are lost in the centres, so the user's rows are averaged apart.
            means, weights = data.user_means(centres)
            if not np.isfinite(means).all():
                raise ValueError("X's values are too large: their sums overflow. Rescale them.")
            earlier = self.cluster_centers_ if continued else centres
            self._averaged: Any = weights + (self._averaged if continued else 0)
            shares = weights / np.where(weights > 0, self._averaged, 1)
            reported: Floats = earlier * (1 - shares[:, None]) + means * shares[:, None]
        else:
            reported = geometry.scaling.undo(centres)
        self._geometry = geometry
        self._scaled_centres = None if geometry.scaling.kind is None else centres
        self.cluster_centers_ = reported.astype(data.dtype, copy=False)

    def _set_inertia(self, squared_error: float, weight: float) -> None:
        self.inertia_ = self._in_own_metric(squared_error)
        self.distortion_ = self.inertia_ / weight

    def _in_own_metric(self, squared_error: float) -> float:
        """On the unit sphere, a cosine distance is half a squared Euclidean one."""
        return squared_error / 2 if self._geometry.spherical else squared_error

    def _working_centres(self) -> Centres:
        """Unless they were scaled, the user may have replaced them."""
        given = self.cluster_centers_ if self._scaled_centres is None else self._scaled_centres
        centres: Centres = np.require(given, np.float64, ["C", "A", "E"])
        if centres.shape[1:] != (self.n_features_in_,) or len(centres) == 0:
            raise ValueError(
                f"cluster_centers_ needs {self.n_features_in_} columns and at least one row, but "
                f"its shape is {centres.shape}."
            )
        return centres

    def _map_rows(self, function: Callable[..., Any], X: Any, dtype: Any, *columns: int) -> Any:
        self._require_fitted()
        if is_dask_array(X):
            from hiercluster._kmeans.distributed import map_tables

            self._require_same_columns(X, X.shape[-1])
            arguments = self._geometry, self._working_centres()
            return map_tables(function, X, arguments, dtype, *columns)
        table = as_table(X)
        self._require_same_columns(X, table.shape[1])
        return function(table, names_of(X), self._geometry, self._working_centres())

    def _in_container(self, distances: Floats, X: Any) -> Any:
        sklearn = sys.modules.get("sklearn")
        default = "default" if sklearn is None else sklearn.get_config()["transform_output"]
        container = getattr(self, "_sklearn_output_config", {}).get("transform", default)
        if container == "pandas":
            import pandas as pd

            index = X.index if isinstance(X, pd.DataFrame) else None
            return pd.DataFrame(distances, index, self.get_feature_names_out(), copy=False)
        if container == "polars":
            import polars as pl

            return pl.DataFrame(distances, self.get_feature_names_out().tolist(), orient="row")
        return distances
