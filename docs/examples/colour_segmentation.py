"""A photograph repainted in a few colours. It is by danielbuechele on Flickr, under CC BY 2.0.

Usage: python colour_segmentation.py [FOLDER]. The picture is saved in the folder, or else shown.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.datasets import load_sample_image

import hiercluster as hc

photograph = load_sample_image("china.jpg")
pixels = photograph.reshape(-1, 3)

figure, axes = plt.subplots(1, 3, figsize=(12, 3), layout="constrained")
axes[0].imshow(photograph)
axes[0].set_title("The photograph")
for ax, n_colours in zip(axes[1:], (4, 16), strict=True):
    model = hc.KMeans(n_colours, random_state=0).fit(pixels)
    print(f"{n_colours} colours: a pixel is typically off by {model.distortion_**0.5:.1f}")
    ax.imshow(model.cluster_centers_[model.labels_].reshape(photograph.shape) / 255)
    ax.set_title(f"{n_colours} colours")
for ax in axes:
    ax.set_axis_off()

if len(sys.argv) > 1:
    figure.savefig(Path(sys.argv[1]) / "colour-segmentation.jpg", dpi=75)
else:
    plt.show()
