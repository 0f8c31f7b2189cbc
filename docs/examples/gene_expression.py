"""A clustered heat map of genes by samples, with gaps. The measurements are generated.

Usage: python gene_expression.py [FOLDER]. Pictures are saved in the folder, or else shown.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import hiercluster as hc

rng = np.random.default_rng(0)
tissues = pd.Series(rng.permutation(np.repeat(["brain", "heart", "liver", "lung"], 6)))
tissues = tissues.rename(index="S{:02}".format)
programmes = [["brain"], ["heart", "lung"], ["liver"], ["liver", "lung"]]
active = np.repeat([tissues.isin(where) for where in programmes], [70, 50, 45, 35], axis=0)
levels = rng.uniform(2, 12, (200, 1)) + rng.uniform(1.5, 4, (200, 1)) * active
levels += rng.normal(0, 0.6, levels.shape)
levels[rng.random(levels.shape) < 0.02] = np.nan
expression = pd.DataFrame(levels, columns=tissues.index).rename(index="G{:03}".format)

# Correlation groups genes by the shape of their profiles, whatever their level.
genes = hc.AgglomerativeClustering("auto", linkage="average", metric="nan_correlation")
genes.fit(expression)
for module, medoid in enumerate(genes.medoid_indices_):
    size = np.sum(genes.labels_ == module)
    print(f"Module {module}: {size} genes, like {expression.index[medoid]}")

heat_map = hc.plot.clustermap(
    expression,
    metric="nan_correlation",
    z_score=True,
    row_tree=genes,
    row_annotations={"module": genes.labels_},
    column_annotations={"tissue": tissues},
)
if len(sys.argv) > 1:
    heat_map.figure.savefig(Path(sys.argv[1]) / "gene-expression.png", dpi=70)
else:
    plt.show()
