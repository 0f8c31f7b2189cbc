"""The algorithms behind the K-means estimators, on one machine and on Dask."""
