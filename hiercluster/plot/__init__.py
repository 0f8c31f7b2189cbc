"""Pictures of clusters, drawn with Matplotlib. A label has the same colour in all of them."""

from hiercluster.plot._clustermap import ClusterMap, clustermap
from hiercluster.plot._clusters import clusters
from hiercluster.plot._dendrogram import dendrogram
from hiercluster.plot._scores import elbow, silhouette

__all__ = ["ClusterMap", "clustermap", "clusters", "dendrogram", "elbow", "silhouette"]
