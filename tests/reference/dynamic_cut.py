"""The dynamic hybrid cut with lists and a square matrix, for trees whose rows are in order."""

import numpy as np


def dynamic_cut(Z, D, min_size, deep_split):
    n, heights = len(D), Z[:, 2]
    base = heights[max(round(0.05 * (n - 1)), 1) - 1]
    ceiling = base + 0.99 * (heights[-1] - base)
    share = (0.64, 0.73, 0.82, 0.91, 0.95)[deep_split]
    most_scatter = base + share * (ceiling - base)
    least_gap = 0.75 * (1 - share) * (ceiling - base)

    def is_distinct(points, height):
        b = min_size / 2 + 1
        core = points if len(points) <= b else points[: int(b + np.sqrt(len(points) - b))]
        scatter = D[np.ix_(core, core)].sum() / (len(core) * (len(core) - 1))
        return scatter <= most_scatter and height - scatter >= least_gap

    simple, compound, birth = {leaf: [leaf] for leaf in range(n)}, {}, {}
    sizes = [1] * n + Z[:, 3].tolist()
    permitted, group = {}, {}
    for node, (left, right, height, _) in enumerate(Z[heights <= ceiling], n):
        small, large = sorted([int(left), int(right)], key=sizes.__getitem__)
        if large < n:
            simple[node], birth[node] = simple.pop(small) + simple.pop(large), node
            continue
        for guest, host in ((small, large), (large, small)):
            if guest in simple:
                distinct = guest >= n and is_distinct(simple[guest], height)
                if distinct and sizes[guest] >= min_size:
                    continue
                points = simple.pop(guest)
                if distinct:
                    group |= {point: max(group.get(point, 0), birth[guest]) for point in points}
                if host in simple:
                    simple[node], birth[node] = simple.pop(host) + points, birth[host]
                else:
                    compound[node] = compound.pop(host)
                    permitted |= dict.fromkeys(points, compound[node])
                break
        else:
            sides = [[simple.pop(x)] if x in simple else compound.pop(x) for x in (small, large)]
            compound[node] = sides[0] + sides[1]

    clusters = [points for inside in compound.values() for points in inside]
    clusters += [
        p for p in simple.values() if len(p) >= max(min_size, 2) and is_distinct(p, ceiling)
    ]
    labels = np.full(n, -1)
    for label, points in enumerate(clusters):
        labels[points] = label
    for point, choices in permitted.items():
        team = [p for p in group if group[p] == group[point]] if point in group else [point]
        nearest = min(choices, key=lambda points: D[np.ix_(team, points)].mean())
        radius = D[np.ix_(nearest, nearest)].sum(axis=0).max() / (len(nearest) - 1)
        if D[np.ix_(team, nearest)].mean() < max(radius, ceiling):
            labels[point] = clusters.index(nearest)
    return labels
