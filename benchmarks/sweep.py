"""Time `linkage` beside its fastest peer on a grid of inputs, and rank the ratios, worst first.

    python benchmarks/sweep.py --rows 50 500 5000 --columns 2 20 200 --shapes uniform grid

Set OMP_NUM_THREADS or HIERCLUSTER_ISA to sweep another thread count or instruction set.
"""

import argparse
import functools
import itertools
import sys
import time
from pathlib import Path

import fastcluster
import numpy as np
import pandas as pd

import hiercluster as hc

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from datasets import SHAPES

METHODS = ["single", "complete", "average", "ward", "centroid"]
FORMS = {
    "float64": np.asarray,
    "float32": lambda X: X.astype(np.float32),
    "fortran": np.asfortranarray,
    "frame": pd.DataFrame,
    "distances": hc.distance.pdist,
}


def best_time(call, seconds=0.02):
    """The best of as many calls as fit in about `seconds`; of two, unless one is slow."""
    times, deadline = [], time.perf_counter() + seconds
    while time.perf_counter() < deadline or not times or (len(times) < 2 and times[0] < 0.1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def fastest_peer(data, method, d):
    """fastcluster in its better mode. It is never slower than SciPy."""
    has_vector_mode = np.ndim(data) == 2 and method in ("single", "ward", "centroid", "median")
    modes = [fastcluster.linkage_vector] if has_vector_mode and d <= 50 else []
    if not modes or d >= 5:
        modes.append(fastcluster.linkage)
    return min(best_time(functools.partial(mode, data, method)) for mode in modes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", nargs="+", type=int, default=[5, 50, 500, 5000])
    parser.add_argument("--columns", nargs="+", type=int, default=[1, 2, 8, 40, 300])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=["float64"])
    parser.add_argument("--below", type=float, default=2, help="list the ratios below this")
    options = parser.parse_args()

    cells = []
    for n, d, shape, form in itertools.product(
        options.rows, options.columns, options.shapes, options.forms
    ):
        data = FORMS[form](SHAPES[shape](n, d, seed=7))
        for method in options.methods:
            ours = best_time(functools.partial(hc.linkage, data, method))
            ratio = fastest_peer(data, method, d) / ours
            cells.append((ratio, ours, n, f"{method}, {shape} {n} × {d}, {form}"))

    for ratio, ours, _, name in sorted(cells):
        if ratio < options.below:
            print(f"{ratio:6.2f}×  {ours * 1e3:9.3f} ms  {name}")
    for n in options.rows:
        ratios = np.array([cell[0] for cell in cells if cell[2] == n])
        print(
            f"n={n}: least {ratios.min():.2f}×, median {np.median(ratios):.2f}×; of {len(ratios)} "
            f"cells, {(ratios < 2).sum()} are under 2× and {(ratios < 1).sum()} lose"
        )


if __name__ == "__main__":
    main()
