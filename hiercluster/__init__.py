"""Hierarchical clustering and K-means: SciPy's tree, ties included, many times faster."""

from hiercluster import distance, hierarchy, plot
from hiercluster._options import options, show_config
from hiercluster._patching import patch_scipy, unpatch_scipy
from hiercluster._silhouette import Silhouette, silhouette, silhouette_samples, silhouette_score
from hiercluster._within import cluster_within
from hiercluster.estimators._agglomerative import AgglomerativeClustering
from hiercluster.estimators._choose_k import KChoice, choose_k
from hiercluster.estimators._divisive import DivisiveClustering
from hiercluster.estimators._kmeans import KMeans
from hiercluster.estimators._mini_batch import MiniBatchKMeans
from hiercluster.hierarchy import *  # noqa: F403
from hiercluster.tree import Tree

__all__ = [
    "AgglomerativeClustering",
    "DivisiveClustering",
    "KChoice",
    "KMeans",
    "MiniBatchKMeans",
    "Silhouette",
    "Tree",
    "choose_k",
    "cluster_within",
    "distance",
    "hierarchy",
    "options",
    "patch_scipy",
    "plot",
    "show_config",
    "silhouette",
    "silhouette_samples",
    "silhouette_score",
    "unpatch_scipy",
]
__all__ += hierarchy.__all__
