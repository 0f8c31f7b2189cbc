"""Time and peak memory against n, beside SciPy and fastcluster: a table and a log-log plot.

    python benchmarks/scaling.py [FOLDER] [--large]

Each point is measured in a fresh process. Peak memory is what the call adds to the process's
resident peak, which needs Linux or macOS.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from pathlib import Path

import fastcluster
import matplotlib.pyplot as plt
import numpy as np
from scipy.cluster import hierarchy

import hiercluster as hc

LIBRARIES = {
    "hiercluster": hc.linkage,
    "fastcluster (vector)": fastcluster.linkage_vector,
    "SciPy": hierarchy.linkage,
}
SIZES = [1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000]
# The largest n for each peer, by default and with --large.
LIMITS = {"SciPy": (10_000, 30_000), "fastcluster (vector)": (30_000, 100_000)}


def peak_bytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


def time_and_peak(call, seconds):
    """The best of up to five calls within about `seconds`, and the bytes added to the peak."""
    before, times = peak_bytes(), []
    while len(times) < 5 and sum(times) < seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times), peak_bytes() - before


def measure(library, method, n):
    rng = np.random.default_rng(0)
    X = rng.normal(0, 8, (12, 2))[rng.integers(12, size=n)] + rng.normal(size=(n, 2))
    seconds, added = time_and_peak(lambda: LIBRARIES[library](X, method), 3)
    return seconds, max(added, X.nbytes) / 1e6


def draw(results, method, path):
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    for column, (ax, label) in enumerate(zip(axes, ["seconds", "peak memory, MB"], strict=True)):
        for library, points in results.items():
            ax.loglog(
                list(points), [point[column] for point in points.values()], "o-", label=library
            )
        ax.set(xlabel="points", ylabel=label)
        ax.grid(alpha=0.3)
    axes[0].legend()
    figure.suptitle(f"{method.capitalize()} linkage of points in the plane")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument(
        "--method", default="ward", choices=["ward", "single", "centroid", "median"]
    )
    parser.add_argument("--large", action="store_true", help="take the peers further: 8 GB")
    options = parser.parse_args()

    results = {library: {} for library in LIBRARIES}
    lines = ["| Points | " + " | ".join(LIBRARIES) + " |", "|---" * (len(LIBRARIES) + 1) + "|"]
    print(*lines, sep="\n")
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for n in SIZES:
            cells = []
            for library, points in results.items():
                if library in LIMITS and n > LIMITS[library][options.large]:
                    cells.append("–")
                    continue
                points[n] = seconds, megabytes = pool.apply(measure, (library, options.method, n))
                cells.append(f"{seconds:.3g} s, {megabytes:,.0f} MB")
            lines.append(f"| {n:,} | " + " | ".join(cells) + " |")
            print(lines[-1], flush=True)
    (options.folder / "scaling.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    draw(results, options.method, options.folder / "scaling.png")


if __name__ == "__main__":
    main()
