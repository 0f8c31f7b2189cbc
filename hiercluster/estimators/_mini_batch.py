"""K-means on small random batches, and on rows that arrive in pieces."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from _hiercluster.kmeans.mini_batch import RunningMeans
from hiercluster._kmeans.inputs import Centres
from hiercluster._kmeans.lloyd import as_reported
from hiercluster._kmeans.local import LocalData, Plan
from hiercluster._parameters import as_count, as_flag, as_non_negative, as_random_state
from hiercluster._threads import start_crew
from hiercluster.estimators._centre_model import CentreModel

if TYPE_CHECKING:
    from hiercluster._kmeans.distributed import DaskData

_ROWS_PER_CENTRE_TO_START = 100
_ROWS_PER_CENTRE_TO_JUDGE = 10  # Before a centre can be called starved.
_ROWS_PER_CENTRE_TO_SETTLE = 5000  # Until then, a lull in the batches' inertia is only noise.
_START_STEPS = 20
_START_TOLERANCE = 1e-2


class MiniBatchKMeans(CentreModel):
    """K-means from small random batches (Sculley 2010), with scikit-learn's interface.

    On many rows it is quicker than `KMeans`, for a slightly higher inertia. `partial_fit` learns
    from rows that are never in memory together.

    Parameters
    ----------
    n_clusters, init, random_state, metric, scale
        As for `KMeans`.
    max_iter : int, default 100
        The most passes' worth of rows to draw.
    batch_size : int, default 1024
        Rows per step. On a Dask array, a step draws this many per block.
    verbose : int, default 0
        If positive, print each step's mean squared distance.
    compute_labels : bool, default True
        Whether to label every row at the end. If not, `inertia_` is estimated from the batches.
    tol : float, default 0
        If positive, stop when a step's squared shifts add up to at most `tol` times the columns'
        mean variance.
    max_no_improvement : int or None, default 10
        Stop after this many steps in a row that do not lower the batches' smoothed inertia.
        The count starts after a pass's worth of rows or 5,000 per centre, whichever is fewer.
    init_size : int, optional
        Rows drawn to choose the first centres. By default 3 batches or 100 per centre, whichever is
        more.
    n_init : int or "auto", default "auto"
        How many starts to compare on those rows. "auto" is 1 for "k-means++" and 3 for the others.
    reassignment_ratio : float, default 0.01
        A centre that has won less than this share of the busiest one's rows moves to a random row.
    refine : bool, default True
        Start from `KMeans`' answer on the `init_size` rows, and not only from a named `init`.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, distortion_, n_features_in_, feature_names_in_
        As for `KMeans`. After `partial_fit`, labels and inertia are those of its rows.
    n_steps_ : int
        The batches taken in.
    n_iter_ : int
        The passes' worth of rows that `fit` drew, rounded up.
    """

    n_steps_: int
    _counts: NDArray[np.float64]  # The weight that each centre has won.

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        metric: str = "euclidean",
        scale: str | None = None,
        refine: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.metric = metric
        self.scale = scale
        self.refine = refine

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Find the centres. The arguments are those of `KMeans.fit`; rows are drawn by weight."""
        max_iter, tol = as_count(self.max_iter, "max_iter"), as_non_negative(self.tol, "tol")
        patience = np.inf
        if self.max_no_improvement is not None:
            patience = as_count(self.max_no_improvement, "max_no_improvement", least=0)
        with start_crew("Mini-batch K-means") as crew:
            data = self._read(X, sample_weight, crew)
            centres = self._start(data)
            step = data.batch_step(centres, self._counts, self._random)
            batch_size = min(self.batch_size, data.n)
            n_drawn, n_idle, smoothed, lowest = 0, 0, 0.0, np.inf
            while n_drawn < max_iter * data.n:
                size, inertia, shift = step(batch_size)
                n_drawn += size
                self._after_step(size, centres, data)
                # A plain mean at first, and then one that forgets over half a pass.
                rate = min(max(1 / self.n_steps_, 2 * size / (data.n + 1)), 1)
                smoothed += rate * (inertia / size - smoothed)
                if n_drawn >= min(_ROWS_PER_CENTRE_TO_SETTLE * len(centres), data.n):
                    n_idle, lowest = 0 if smoothed < lowest else n_idle + 1, min(smoothed, lowest)
                if self.verbose:
                    print(f"Step {self.n_steps_}: {inertia / size:g}, smoothed {smoothed:g}.")
                if n_idle >= max(patience, 1) or (tol and shift <= tol * data.variance / data.d):
                    break
                crew.report(n_drawn / (max_iter * data.n))
            self.n_iter_ = -(-n_drawn // data.n)
            self._finish(data, centres, smoothed * data.weight, continued=False)
        self._record_columns(X, data.d)
        return self

    def partial_fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Take in all these rows as one batch. The first call picks the centres and the scaling."""
        fitted = self.__sklearn_is_fitted__()
        with start_crew() as crew:
            data = self._read(X, sample_weight, crew, self._geometry if fitted else None)
            if not isinstance(data, LocalData):
                raise TypeError("partial_fit takes rows in memory. Pass a Dask array to fit.")
            if fitted:
                centres, self._counts = self._working_centres().copy(), self._counts.copy()
                if len(centres) != len(self._counts):
                    raise ValueError("cluster_centers_ has changed its length. Call fit.")
            else:
                centres = self._start(data)
            means = RunningMeans(data.rows, centres, self._counts, data.geometry.spherical, crew)
            inertia, _ = means.absorb(np.arange(data.n))
            self._after_step(data.n, centres, data)
            self._finish(data, centres, inertia, continued=fitted)
        if not fitted:
            self._record_columns(X, data.d)
        return self

    def _start(self, data: "LocalData | DaskData") -> Centres:
        """Check the parameters, choose the first centres and reset the running state."""
        plan, n_runs = self._plan(data, n_random_starts=3)
        plan = plan._replace(
            random=plan.random or as_random_state(self.random_state),
            max_iter=_START_STEPS,
            tol=_START_TOLERANCE,
        )
        size = max(3 * as_count(self.batch_size, "batch_size"), _ROWS_PER_CENTRE_TO_START * plan.k)
        if self.init_size is not None:
            size = max(as_count(self.init_size, "init_size"), 3 * plan.k)
        as_non_negative(self.reassignment_ratio, "reassignment_ratio")
        as_flag(self.compute_labels, "compute_labels")
        if isinstance(plan.init, np.ndarray):
            centres: Centres = plan.init
        else:
            sample = data.summary(size, plan.k, plan.random)
            centres = min((_one_start(sample, plan) for _ in range(n_runs)), key=lambda s: s[1])[0]
        self._random, self._counts = plan.random, np.zeros(plan.k)
        self.n_steps_ = self._n_unjudged = 0
        return centres

    def _after_step(self, size: int, centres: Centres, data: "LocalData | DaskData") -> None:
        """Now and then, move starved centres to random rows."""
        self.n_steps_ += 1
        self._n_unjudged += size
        counts = self._counts
        if self._n_unjudged < _ROWS_PER_CENTRE_TO_JUDGE * len(counts):
            return
        self._n_unjudged = 0
        starved = counts < min(self.reassignment_ratio, 1) * counts.max()
        if starved.any():
            moved = np.flatnonzero(starved)[: size // 2]
            centres[moved] = data.random_points(len(moved), self._random)
            counts[moved] = counts[~starved].min()

    def _finish(
        self, data: "LocalData | DaskData", centres: Centres, estimate: float, *, continued: bool
    ) -> None:
        centres = as_reported(centres, data.dtype)
        self._set_centres(data, centres, continued=continued)
        vars(self).pop("labels_", None)
        if self.compute_labels:
            self.labels_, estimate = data.evaluate(centres)
        self._set_inertia(estimate, data.weight)


def _one_start(sample: LocalData, plan: Plan) -> tuple[Centres, float]:
    if plan.refine:
        solution = sample.solve(plan)
        return solution.centres, solution.inertia
    centres = sample.start(plan)
    return centres, sample.evaluate(centres)[1]
