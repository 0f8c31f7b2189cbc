"""A taxonomy of many rows, as a tree over K-means centres. The rows are generated.

To run it on a cluster, create a `distributed.Client` first.
Usage: python dask_taxonomy.py [FOLDER]. The picture is saved in the folder, or else shown.
"""

import sys
from pathlib import Path

import dask.array as da
import matplotlib.pyplot as plt
import numpy as np

import hiercluster as hc

N_BLOCKS, BLOCK_ROWS, COLUMNS = 4, 50_000, 16

# Four families, each of five genera, each of ten species.
rng = np.random.default_rng(0)
species = np.zeros((1, COLUMNS))
for branches, spread in (4, 12), (5, 5), (10, 2):
    species = species.repeat(branches, axis=0)
    species += rng.normal(0, spread, species.shape)


def generate(block_id=None):
    rng = np.random.default_rng(block_id)
    return rng.choice(species, BLOCK_ROWS) + rng.normal(size=(BLOCK_ROWS, COLUMNS))


X = da.map_blocks(generate, chunks=((BLOCK_ROWS,) * N_BLOCKS, (COLUMNS,)), meta=np.empty((0, 0)))

fine = hc.KMeans(200, random_state=0).fit(X)
taxonomy = hc.AgglomerativeClustering(n_clusters=4, linkage="average").fit(fine.cluster_centers_)

# A row's family or genus is that of its centre.
for name, count in ("family", 4), ("genus", 20):
    of_rows = fine.labels_.map_blocks(taxonomy.tree_.cut(n_clusters=count).take, dtype=int)
    print(f"Rows per {name}:", da.bincount(of_rows, minlength=count).compute())

figure, ax = plt.subplots(figsize=(10, 3.5), layout="constrained")
hc.plot.dendrogram(taxonomy, max_leaves=20, ax=ax)
ax.set_title(f"{len(X):,} rows, by way of {fine.n_clusters} centres")
if len(sys.argv) > 1:
    figure.savefig(Path(sys.argv[1]) / "dask-taxonomy.png", dpi=75)
else:
    plt.show()
