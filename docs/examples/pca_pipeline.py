"""PCA and then K-means, in a scikit-learn Pipeline, on the handwritten digits that it ships.

Usage: python pca_pipeline.py [FOLDER]. The picture is saved in the folder, or else shown.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import hiercluster as hc

images, digits = load_digits(return_X_y=True)
pipeline = make_pipeline(PCA(20, random_state=0), hc.KMeans(10, n_init=5, random_state=0))
labels = pipeline.fit_predict(images)
print(f"Agreement with the true digits (adjusted Rand): {adjusted_rand_score(digits, labels):.2f}")

centres = pipeline["pca"].inverse_transform(pipeline["kmeans"].cluster_centers_)
figure, axes = plt.subplots(1, 10, figsize=(10, 1.4), layout="constrained")
for ax, centre, size in zip(axes, centres, np.bincount(labels), strict=True):
    ax.imshow(centre.reshape(8, 8), cmap="gray_r")
    ax.set_title(f"{size} images", fontsize=10)
    ax.set_axis_off()

if len(sys.argv) > 1:
    figure.savefig(Path(sys.argv[1]) / "digit-centres.png", dpi=75)
else:
    plt.show()
