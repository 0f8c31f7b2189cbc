"""Connected regions of a photograph, by Ward's linkage on the grid of its pixels.

The photograph, by danielbuechele (CC BY 2.0), comes with scikit-learn.

Usage: python image_regions.py [FOLDER]. Pictures are saved in the folder, or else shown.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.datasets import load_sample_image
from sklearn.feature_extraction.image import grid_to_graph

import hiercluster as hc

photo = load_sample_image("china.jpg")[::2, ::2] / 255
height, width, _ = photo.shape

# Only neighbouring pixels may merge, so each cluster is one connected region.
model = hc.AgglomerativeClustering(200, connectivity=grid_to_graph(height, width))
model.fit(photo.reshape(-1, 3))
painted = model.cluster_centers_[model.labels_].reshape(photo.shape)
coarse = model.tree_.cut(n_clusters=10).reshape(height, width)
print(f"{height * width:,} pixels in {model.n_clusters_} regions")

figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
axes[0].imshow(painted)
axes[0].set(title="200 regions, in their mean colours", xticks=[], yticks=[])
axes[1].imshow(coarse, cmap="tab10", interpolation="nearest")
axes[1].set(title="The same tree, cut into 10", xticks=[], yticks=[])
if len(sys.argv) > 1:
    figure.savefig(Path(sys.argv[1]) / "image-regions.png", dpi=75)
else:
    plt.show()
