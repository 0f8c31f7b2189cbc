"""Customer segments from a table of numbers, categories and gaps. The customers are generated.

Usage: python customer_segments.py [FOLDER]. Pictures are saved in the folder, or else shown.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import hiercluster as hc

rng = np.random.default_rng(0)


def generate(n, age, orders, basket, channel, member):
    return pd.DataFrame(
        {
            "age": rng.normal(age, 4, n).round(),
            "orders": rng.poisson(orders, n),
            "basket": rng.normal(basket, basket / 7, n).round(2),
            "channel": np.where(rng.random(n) < 0.97, channel, "phone"),
            "member": rng.random(n) < member,
        }
    )


kinds = [
    generate(180, age=24, orders=9, basket=25, channel="app", member=0.02),
    generate(240, age=40, orders=42, basket=95, channel="web", member=0.98),
    generate(120, age=69, orders=24, basket=35, channel="shop", member=0.98),
    generate(60, age=52, orders=4, basket=210, channel="web", member=0.02),
]
customers = pd.concat(kinds, ignore_index=True).rename(index="C{:03}".format)
customers.loc[rng.random(len(customers)) < 0.1, "age"] = np.nan

# Gower's distance takes text and gaps, and puts the columns on one scale by itself.
model = hc.AgglomerativeClustering(linkage="average", metric="gower")
choice = hc.choose_k(customers, model)
print(choice)

model.set_params(n_clusters=choice.picks["silhouette"]).fit(customers)
profiles = pd.DataFrame(model.cluster_centers_, columns=customers.columns).infer_objects()
profiles["size"] = np.bincount(model.labels_)
profiles["most typical"] = customers.index[model.medoid_indices_]
print(profiles.round(1))

newcomer = {"age": np.nan, "orders": 30, "basket": 80.0, "channel": "web", "member": True}
print("The newcomer joins segment", model.predict(pd.DataFrame([newcomer]))[0])

figure, axes = plt.subplots(1, 2, figsize=(12, 4.2), width_ratios=[2, 3], layout="constrained")
hc.plot.elbow(choice, ax=axes[0])
hc.plot.dendrogram(model, max_leaves=30, ax=axes[1])
if len(sys.argv) > 1:
    figure.savefig(Path(sys.argv[1]) / "customer-segments.png", dpi=75)
else:
    plt.show()
