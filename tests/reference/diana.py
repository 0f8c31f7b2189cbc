"""DIANA from its definition, on a square matrix."""

import numpy as np


def diana_splits(D):
    """Map each cluster of positive diameter, as a frozenset, to that diameter."""
    found, waiting = {}, [list(range(len(D)))]
    while waiting:
        rest = waiting.pop()
        within = D[np.ix_(rest, rest)]
        if within.max() == 0:
            continue
        found[frozenset(rest)] = within.max()
        splinter = [rest.pop(within.sum(axis=1).argmax())]
        while len(rest) > 1:
            to_rest, to_splinter = (D[np.ix_(rest, part)].sum(axis=1) for part in (rest, splinter))
            gains = to_rest * len(splinter) - to_splinter * (len(rest) - 1)
            if gains.max() <= 0:
                break
            splinter.append(rest.pop(gains.argmax()))
        waiting += [rest, sorted(splinter)]
    return found
