"""Where the nodes of a dendrogram go."""

import numpy as np

from _hiercluster.tree.merges cimport Merges


def lay_out(Merges merges, const Py_ssize_t[:, ::1] child, const unsigned char[::1] folded):
    """Place a tree whose children are in the order of `child`, and whose `folded` rows are tips.

    Returns the tips from left to right; the rows drawn as links, in post-order; and for each node
    its first tip (-1 if it is hidden) and its position, where tip i is at i.
    """
    cdef Py_ssize_t n = merges.n, root = 2 * n - 2, row, node, left, right, index
    cdef Py_ssize_t[::1] width = np.ones(2 * n - 1, np.intp)
    with nogil:
        for row in range(n - 1):
            if not folded[row]:
                width[n + row] = width[child[row, 0]] + width[child[row, 1]]

    tips, links = np.empty(width[root], np.intp), np.empty(width[root] - 1, np.intp)
    first_tips, positions = np.full(2 * n - 1, -1, np.intp), np.zeros(2 * n - 1)
    cdef Py_ssize_t[::1] tip = tips, link = links, first_tip = first_tips
    cdef Py_ssize_t[::1] first_link = np.zeros(2 * n - 1, np.intp)
    cdef double[::1] position = positions
    with nogil:
        first_tip[root] = 0
        for node in reversed(range(2 * n - 1)):
            if first_tip[node] < 0:
                continue
            if width[node] == 1:
                tip[first_tip[node]] = node
                position[node] = first_tip[node]
                continue
            left, right = child[node - n, 0], child[node - n, 1]
            link[first_link[node] + width[node] - 2] = node - n
            first_tip[left], first_tip[right] = first_tip[node], first_tip[node] + width[left]
            first_link[left] = first_link[node]
            first_link[right] = first_link[node] + width[left] - 1
        for index in range(link.shape[0]):
            row = link[index]
            position[n + row] = (position[child[row, 0]] + position[child[row, 1]]) / 2
    return tips, links, first_tips, positions
