# build: vectorised
"""Sparse rows. Zeros add nothing to a sum, so taking the rest in order gives the dense bits."""

cimport cython
from libc.math cimport fabs, sqrt

from _hiercluster.buffers cimport Workspace
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.formulas cimport Cosine, Note, finish
from _hiercluster.metrics.points cimport PANEL_STEP, Panel, Points
from _hiercluster.metrics.sets cimport JACCARD as JACCARD_SETS
from _hiercluster.metrics.sets cimport set_distance

import numpy as np

cpdef enum SparseMetric:
    # Only the features that both rows have add to these two,
    COSINE
    JACCARD
    # and those that either has to these.
    EUCLIDEAN
    SQEUCLIDEAN
    CITYBLOCK

cdef enum:
    RUN = 2048  # Columns whose products are summed at once.

cdef struct Entry:
    Py_ssize_t column
    double value


cdef inline double term(SparseMetric metric, double gap) noexcept nogil:
    return fabs(gap) if metric == CITYBLOCK else gap * gap


cdef inline double from_products(
    SparseMetric metric, const double* sums, Py_ssize_t apart, Note a, Note b
) noexcept nogil:
    """`sums` holds the products of the even features and, `apart` from it, of the odd ones."""
    cdef double both = sums[0] + sums[apart]
    if metric == COSINE:
        return finish(<Cosine*>NULL, sums, apart, a, b, 0)
    return set_distance(JACCARD_SETS, both, a.size - both, b.size - both, 0)


@cython.final
cdef class SparsePoints(Points):
    """CSR rows with ascending `features` below `d`. Under Jaccard, the values are ones.

    Cosine adds the feature `last`, if there is one, after the even and the odd ones.
    """

    cdef object arrays
    cdef const Py_ssize_t* starts
    cdef const Py_ssize_t* features
    cdef const double* values
    cdef Note* notes
    cdef Py_ssize_t d, last
    cdef SparseMetric metric

    def __init__(self, starts, features, values, Py_ssize_t d, Py_ssize_t last, int metric):
        cdef Py_ssize_t i, end
        cdef double sums[2]
        cdef Note* note
        self.n = len(starts) - 1
        self.arrays = starts, features, values, np.zeros((self.n, 2))
        self.starts = <const Py_ssize_t*>address_of(starts)
        self.features = <const Py_ssize_t*>address_of(features)
        self.values = <const double*>address_of(values)
        self.notes = <Note*>address_of(self.arrays[3])
        self.d = d
        self.last = last
        self.metric = <SparseMetric>metric
        cdef double per_row = len(values) / <double>max(self.n, 1)
        self.cost = 20 + per_row * (1 if self.metric <= JACCARD else 12)
        if self.metric > JACCARD:
            return
        for i in range(self.n):
            note = &self.notes[i]
            self.sum_products(i, i, sums)
            end = self.starts[i + 1]
            if end > self.starts[i] and self.features[end - 1] == last:
                note.last = self.values[end - 1]
            note.size = sums[0] + sums[1] + note.last * note.last
            if self.metric == COSINE:
                note.size = sqrt(note.size)

    @property
    def sizes(self):
        return self.arrays[3][:, 0]

    cdef void sum_products(self, Py_ssize_t i, Py_ssize_t j, double* sums) noexcept nogil:
        cdef Py_ssize_t a = self.starts[i], b = self.starts[j], feature, other
        sums[0] = sums[1] = 0
        while a < self.starts[i + 1] and b < self.starts[j + 1]:
            feature, other = self.features[a], self.features[b]
            if feature == other and feature != self.last:
                sums[feature & 1] += self.values[a] * self.values[b]
            a += feature <= other
            b += other <= feature

    cdef double sum_gaps(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t a = self.starts[i], b = self.starts[j], feature, other
        cdef double total = 0
        while a < self.starts[i + 1] or b < self.starts[j + 1]:
            feature = self.features[a] if a < self.starts[i + 1] else self.d
            other = self.features[b] if b < self.starts[j + 1] else self.d
            total += term(
                self.metric,
                (self.values[a] if feature <= other else 0)
                - (self.values[b] if other <= feature else 0),
            )
            a += feature <= other
            b += other <= feature
        return total

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        cdef double sums[2]
        if self.metric > JACCARD:
            return sqrt(self.sum_gaps(i, j)) if self.metric == EUCLIDEAN else self.sum_gaps(i, j)
        self.sum_products(i, j, sums)
        return from_products(self.metric, sums, 1, self.notes[i], self.notes[j])

    cpdef Panel panel(self, const Py_ssize_t[::1] members):
        index = InvertedIndex(self, members)
        return index if self.metric <= JACCARD else SortedBlocks(index)

    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1:
        cdef double entries = <double>self.starts[self.n] * width / max(self.n, 1)
        cdef Py_ssize_t entry_bytes = 16 if self.metric <= JACCARD else 40
        return 8 * self.d + 16 * width + <Py_ssize_t>entries * entry_bytes


@cython.final
cdef class InvertedIndex(Panel):
    """For each feature, the columns that have it, in order."""

    cdef Workspace memory
    cdef Py_ssize_t d
    cdef Py_ssize_t* starts
    cdef Entry* entries
    cdef Note* notes

    def __init__(self, SparsePoints points, const Py_ssize_t[::1] members):
        cdef Py_ssize_t j, k
        cdef Py_ssize_t* place
        self.width = len(members)
        self.d = points.d
        self.memory = Workspace()
        self.starts = <Py_ssize_t*>self.memory.zeros(self.d + 2, sizeof(Py_ssize_t))
        self.notes = <Note*>self.memory.empty(self.width, sizeof(Note))
        for j in range(self.width):
            self.notes[j] = points.notes[members[j]]
            for k in range(points.starts[members[j]], points.starts[members[j] + 1]):
                self.starts[points.features[k] + 2] += 1
        for k in range(self.d + 1):
            self.starts[k + 1] += self.starts[k]
        self.entries = <Entry*>self.memory.empty(self.starts[self.d + 1], sizeof(Entry))
        for j in range(self.width):
            for k in range(points.starts[members[j]], points.starts[members[j] + 1]):
                place = &self.starts[points.features[k] + 1]
                self.entries[place[0]] = Entry(j, points.values[k])
                place[0] += 1

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        cdef Py_ssize_t i, left = start
        while left < stop:
            for i in range(n_rows):
                self.measure(
                    <SparsePoints>points, rows[i], left, min(<Py_ssize_t>RUN, stop - left),
                    out + i * out_stride + left - start,
                )
            left += RUN
        return 0

    cdef void measure(
        self, SparsePoints points, Py_ssize_t row, Py_ssize_t start, Py_ssize_t count, double* out
    ) noexcept nogil:
        cdef double sums[2 * RUN]
        cdef const Entry* entry
        cdef const Entry* end
        cdef const Note* notes = self.notes + start
        cdef Note note = points.notes[row]
        cdef SparseMetric metric = points.metric
        cdef Py_ssize_t j, k, feature, shift
        cdef double value
        for j in range(2 * count):
            sums[j] = 0
        for k in range(points.starts[row], points.starts[row + 1]):
            feature, value = points.features[k], points.values[k]
            if feature == points.last:
                break
            end = self.entries + self.starts[feature + 1]
            entry = first_from(self.entries + self.starts[feature], end, start)
            shift = (feature & 1) * count - start
            while entry < end and entry.column < start + count:
                sums[entry.column + shift] += value * entry.value
                entry += 1
        for j in range(count):
            out[j] = from_products(metric, sums + j, count, note, notes[j])


cdef inline const Entry* first_from(
    const Entry* entry, const Entry* end, Py_ssize_t column
) noexcept nogil:
    cdef Py_ssize_t count = end - entry
    while count > 1:
        entry += count // 2 * (entry[count // 2 - 1].column < column)
        count -= count // 2
    return entry + 1 if count and entry.column < column else entry


@cython.final
cdef class SortedBlocks(Panel):
    """For each block of PANEL_STEP columns, its entries by feature, closed by one for feature d."""

    cdef Workspace memory
    cdef Py_ssize_t d
    cdef Py_ssize_t* starts
    cdef Py_ssize_t* features
    cdef Entry* entries

    def __init__(self, InvertedIndex index):
        cdef Py_ssize_t n_blocks = index.width // PANEL_STEP + 1, n_entries = index.starts[index.d]
        cdef Py_ssize_t k, feature
        cdef Py_ssize_t* place
        cdef Entry entry
        self.width = index.width
        self.d = index.d
        self.memory = Workspace()
        self.starts = self.memory.indices(n_blocks + 2, 1)
        self.features = self.memory.indices(n_entries + n_blocks, self.d)
        self.entries = <Entry*>self.memory.empty(n_entries + n_blocks, sizeof(Entry))
        for k in range(n_entries):
            self.starts[index.entries[k].column // PANEL_STEP + 2] += 1
        self.starts[0] = self.starts[1] = 0
        for k in range(n_blocks + 1):
            self.starts[k + 1] += self.starts[k]
        for feature in range(self.d):
            for k in range(index.starts[feature], index.starts[feature + 1]):
                entry = index.entries[k]
                place = &self.starts[entry.column // PANEL_STEP + 1]
                self.features[place[0]] = feature
                self.entries[place[0]] = Entry(entry.column % PANEL_STEP, entry.value)
                place[0] += 1
        for k in range(n_blocks):
            self.starts[k + 1] += 1

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        cdef double sums[PANEL_STEP]
        cdef SparseMetric metric = (<SparsePoints>points).metric
        cdef Py_ssize_t i, j, left = start
        while left < stop:
            for i in range(n_rows):
                if metric == CITYBLOCK:
                    self.sum_gaps(CITYBLOCK, <SparsePoints>points, rows[i], left, sums)
                else:
                    self.sum_gaps(EUCLIDEAN, <SparsePoints>points, rows[i], left, sums)
                for j in range(min(<Py_ssize_t>PANEL_STEP, stop - left)):
                    out[i * out_stride + left - start + j] = (
                        sqrt(sums[j]) if metric == EUCLIDEAN else sums[j]
                    )
            left += PANEL_STEP
        return 0

    cdef inline void sum_gaps(
        self, SparseMetric metric, SparsePoints points, Py_ssize_t row, Py_ssize_t left,
        double* sums,
    ) noexcept nogil:
        cdef double theirs[PANEL_STEP]
        cdef const Py_ssize_t* features = self.features
        cdef const Entry* entries = self.entries
        cdef Py_ssize_t at = self.starts[left // PANEL_STEP], end = points.starts[row + 1]
        cdef Py_ssize_t j, k, feature
        cdef double value
        for j in range(PANEL_STEP):
            sums[j] = theirs[j] = 0
        for k in range(points.starts[row], end + 1):
            feature = points.features[k] if k < end else self.d
            while features[at] < feature:
                sums[entries[at].column] += term(metric, entries[at].value)
                at += 1
            if k == end:
                break
            value = points.values[k]
            while features[at] == feature:
                theirs[entries[at].column] = entries[at].value
                at += 1
            for j in range(PANEL_STEP):
                sums[j] += term(metric, value - theirs[j])
                theirs[j] = 0
