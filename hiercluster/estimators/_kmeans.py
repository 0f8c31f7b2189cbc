"""K-means by Lloyd's algorithm."""

import warnings
from typing import Any, Self

from hiercluster._parameters import as_count, as_non_negative
from hiercluster._threads import start_crew
from hiercluster._validation import require_choice
from hiercluster._warnings import ClusterWarning
from hiercluster.estimators._base import sklearn_exception
from hiercluster.estimators._centre_model import CentreModel


class KMeans(CentreModel):
    """K-means clustering, with scikit-learn's interface.

    It takes arrays, DataFrames, SciPy sparse rows and Dask arrays. The same `random_state` gives
    the same result on any number of threads and any instruction set.

    Parameters
    ----------
    n_clusters : int, default 8
        The number of centres.
    init : {"k-means++", "random", "random-partition"}, array_like or callable
        The first centres: rows drawn far apart, rows drawn at random, the means of random groups,
        or an array of shape (n_clusters, d) in the units of `X`. A callable
        ``init(X, n_clusters, random_state)`` gets the scaled rows and returns scaled centres.
    n_init : int or "auto", default "auto"
        How many starts to try, keeping the least inertia. "auto" is 1 for "k-means++" and 10 for
        the others. An array of centres is always run once.
    max_iter : int, default 300
        The most steps in one run of Lloyd's algorithm.
    tol : float, default 1e-4
        Stop when the centres' squared shifts add up to at most `tol` times the columns' mean
        variance.
    verbose : int, default 0
        If positive, print each start's inertia.
    random_state : int, RandomState or Generator, optional
        The seed. By default, NumPy's global state.
    copy_x, algorithm
        Accepted for scikit-learn's sake. `X` is never changed, and "lloyd" and "elkan" are the
        same.
    metric : {"euclidean", "cosine"}, default "euclidean"
        "cosine" is spherical K-means: only a row's direction counts, and centres have length 1.
    scale : {"standard", "minmax", "robust", "unit"}, optional
        Scale each column, or with "unit" each row, before clustering and before predicting.
    refine : bool, default True
        After Lloyd's algorithm has run from a named `init`, move the least useful centres to where
        the error is greatest, as long as the inertia falls. False is plain Lloyd.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, d)
        The centres, in the units of `X`. They are float32 if `X` is.
    labels_ : ndarray of shape (n,)
        Each row's nearest centre. It is a lazy Dask array if `X` is a Dask array.
    inertia_ : float
        The weighted sum of the scaled rows' squared distances to their centres. Under "cosine" it
        is the sum of their cosine distances.
    distortion_ : float
        The inertia per row, or per unit of weight.
    n_iter_ : int
        The steps that Lloyd's algorithm took from the chosen start, before any refinement.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Present if `X` had string column names.

    Examples
    --------
    >>> model = KMeans(2, random_state=0).fit([[0, 0], [0, 2], [9, 0], [9, 2]])
    >>> model.inertia_
    4.0
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        metric: str = "euclidean",
        scale: str | None = None,
        refine: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.scale = scale
        self.refine = refine

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Find the centres.

        Parameters
        ----------
        X : array_like, sparse array or Dask array of shape (n, d)
            Observations, one per row.
        y
            Ignored.
        sample_weight : array_like of shape (n,), optional
            Non-negative weights. A row of weight 2 pulls on its centre as two rows would.
        """
        require_choice(self.algorithm, ["lloyd", "elkan"], "algorithm")
        max_iter, tol = as_count(self.max_iter, "max_iter"), as_non_negative(self.tol, "tol")
        with start_crew("K-means") as crew:
            data = self._read(X, sample_weight, crew)
            plan, n_runs = self._plan(data, n_random_starts=10)
            plan = plan._replace(max_iter=max_iter, tol=tol)
            best = None
            for run in range(n_runs):
                found = data.solve(plan)
                if self.verbose:
                    print(f"Start {run + 1}: inertia {found.inertia:g} after {found.n_iter} steps.")
                # The same clustering, found again, may be lower by round-off.
                if best is None or found.inertia < best.inertia * (1 - 1e-12):
                    best = found
            assert best is not None
            self._set_centres(data, best.centres)
        self.labels_, self.n_iter_ = best.labels, best.n_iter
        self._set_inertia(best.inertia, data.weight)
        self._record_columns(X, data.d)
        if best.n_empty:
            warnings.warn(
                f"Number of distinct clusters ({plan.k - best.n_empty}) found smaller than "
                f"n_clusters ({plan.k}). X may have too few distinct rows.",
                sklearn_exception("ConvergenceWarning", ClusterWarning),
                stacklevel=2,
            )
        return self
