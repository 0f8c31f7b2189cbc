# build: vectorised
"""Each cluster's centroid, in float64.

It is kept as an offset from one of the cluster's own rows. Its error is then relative to the
cluster's extent, however far from the origin it lies, and a lone point needs no copy.
"""

cimport cython
from cython cimport floating
from libc.math cimport fabs
from libc.string cimport memset

from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.scans cimport SCAN_LANES

import numpy as np

cdef enum:
    FEW_AXES = 8

cdef struct Frame:
    double shift, scale


@cython.final
cdef class Centroids:
    """Under cosine and correlation, the rows count as (centred) unit vectors."""

    def __init__(self, X, str metric):
        cdef Py_ssize_t n = X.shape[0], i
        self.d = X.shape[1]
        if X.itemsize == sizeof(double):
            self.doubles = <const double*>address_of(X)
        else:
            self.floats = <const float*>address_of(X)
        self.workspace = Workspace()
        self.of = <Centroid*>self.workspace.empty(n, sizeof(Centroid))
        for i in range(n):
            self.of[i] = Centroid(i, 0, 1, 0)
        n_offsets = 1 + (n if self.d <= FEW_AXES else n // 2)
        self.offsets = <double*>self.workspace.empty(n_offsets * self.d, sizeof(double))
        memset(self.offsets, 0, self.d * sizeof(double))
        self.n_offsets = 1
        self.spare_offsets = <int*>self.workspace.empty(n // 2, sizeof(int))

        shifts = scales = None
        if metric in ("cosine", "correlation"):
            shifts, scales = np.zeros(n), np.empty(n)
            step = max(1, 50_000 // self.d)
            for top in range(0, n, step):
                rows = X[top:top + step].astype(np.float64)
                if metric == "correlation":
                    shifts[top:top + step] = rows.mean(axis=1)
                    rows -= shifts[top:top + step, None]
                scales[top:top + step] = 1 / np.sqrt(np.square(rows, out=rows).sum(axis=1))
            self.shifts = <const double*>address_of(shifts)
            self.scales = <const double*>address_of(scales)
        self.arrays = X, shifts, scales

    cdef double squared_gap(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        if self.doubles == NULL:
            return sum_squared_gaps(self, self.floats, &self.of[x], &self.of[y])
        return sum_squared_gaps(self, self.doubles, &self.of[x], &self.of[y])

    cdef void merge(self, Py_ssize_t x, Py_ssize_t y, double share_of_x) noexcept nogil:
        """Make y's centroid that of the union."""
        cdef Centroid kept = self.of[y], added = self.of[x]
        cdef double share = share_of_x, gap = self.squared_gap(x, y)
        if added.size > kept.size:
            kept, added, share = added, kept, 1 - share
        cdef int offset = kept.offset or added.offset
        if self.d <= FEW_AXES:  # Beside its neighbours' offsets, which are wanted with it.
            offset = 1 + kept.anchor
        elif offset == 0 and self.n_spare:
            self.n_spare -= 1
            offset = self.spare_offsets[self.n_spare]
        elif offset == 0:
            offset = self.n_offsets
            self.n_offsets += 1
        elif added.offset and kept.offset:
            self.spare_offsets[self.n_spare] = added.offset
            self.n_spare += 1
        if self.doubles == NULL:
            move(self, self.floats, &kept, &added, share, self.offsets + offset * self.d)
        else:
            move(self, self.doubles, &kept, &added, share, self.offsets + offset * self.d)
        self.of[y] = Centroid(
            kept.anchor,
            offset,
            kept.size + added.size,
            (1 - share) * kept.variance + share * added.variance + share * (1 - share) * gap,
        )

    cdef double locate(self, Py_ssize_t x, const double* origin, double* out) noexcept nogil:
        """Write x's coordinates from `origin`. If that is NULL, return their rounding error."""
        if self.doubles == NULL:
            return write_position(self, self.floats, &self.of[x], origin, out)
        return write_position(self, self.doubles, &self.of[x], origin, out)


cdef inline Frame frame_of(Centroids centroids, const Centroid* centroid) noexcept nogil:
    if centroids.scales == NULL:
        return Frame(0, 1)
    return Frame(centroids.shifts[centroid.anchor], centroids.scales[centroid.anchor])


cdef inline double gap_between(
    double a, Frame frame_a, double offset_a, double b, Frame frame_b, double offset_b
) noexcept nogil:
    return (
        (a - frame_a.shift) * frame_a.scale - (b - frame_b.shift) * frame_b.scale
    ) + (offset_a - offset_b)


cdef inline double sum_squared_gaps(
    Centroids centroids, const floating* X, const Centroid* x, const Centroid* y
) noexcept nogil:
    cdef Py_ssize_t d = centroids.d, whole = d - d % SCAN_LANES, group, j, k
    cdef const floating* a = X + x.anchor * d
    cdef const floating* b = X + y.anchor * d
    cdef const double* from_a = centroids.offsets + x.offset * d
    cdef const double* from_b = centroids.offsets + y.offset * d
    cdef Frame frame_a = frame_of(centroids, x), frame_b = frame_of(centroids, y)
    cdef double sums[SCAN_LANES]
    cdef double total = 0, gap
    if whole:
        for j in range(SCAN_LANES):
            sums[j] = 0
        for group in range(d // SCAN_LANES):
            for j in range(SCAN_LANES):
                k = group * SCAN_LANES + j
                gap = gap_between(a[k], frame_a, from_a[k], b[k], frame_b, from_b[k])
                sums[j] += gap * gap
        for j in range(SCAN_LANES):
            total += sums[j]
    for k in range(whole, d):
        gap = gap_between(a[k], frame_a, from_a[k], b[k], frame_b, from_b[k])
        total += gap * gap
    return total


cdef inline void move(
    Centroids centroids, const floating* X, const Centroid* kept, const Centroid* added,
    double share, double* out,
) noexcept nogil:
    cdef Py_ssize_t d = centroids.d, k
    cdef const floating* a = X + added.anchor * d
    cdef const floating* b = X + kept.anchor * d
    cdef const double* from_a = centroids.offsets + added.offset * d
    cdef const double* from_b = centroids.offsets + kept.offset * d
    cdef Frame frame_a = frame_of(centroids, added), frame_b = frame_of(centroids, kept)
    for k in range(d):
        out[k] = from_b[k] + share * gap_between(a[k], frame_a, from_a[k], b[k], frame_b, from_b[k])


cdef inline double write_position(
    Centroids centroids, const floating* X, const Centroid* x, const double* origin, double* out
) noexcept nogil:
    cdef Py_ssize_t d = centroids.d, k
    cdef const floating* row = X + x.anchor * d
    cdef const double* offset = centroids.offsets + x.offset * d
    cdef Frame frame = frame_of(centroids, x)
    cdef double error = 0, anchor
    if origin != NULL:
        for k in range(d):
            out[k] = ((row[k] - frame.shift) * frame.scale - origin[k]) + offset[k]
        return 0
    for k in range(d):
        anchor = (row[k] - frame.shift) * frame.scale
        out[k] = anchor + offset[k]
        error += fabs((anchor - out[k]) + offset[k])
    return error
