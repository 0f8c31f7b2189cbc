"""Complete linkage's euclidean distance, by branch and bound down the two clusters' own trees.

Rounding keeps the order of sums, so a box's bound is never below SciPy's value for a pair inside
it, and is that value for two points. The result has SciPy's bits.
"""

cimport cython
from libc.math cimport sqrt

from _hiercluster.linkage.forest cimport Merge, merge_of


@cython.final
cdef class Farthest:
    cdef int start(self, const Forest* forest, const double* X, Py_ssize_t d) except -1:
        cdef Py_ssize_t n = forest.n, i, k
        self.forest, self.d = forest, d
        self.workspace = Workspace()
        self.boxes = <double*>self.workspace.empty(2 * n * 2 * d, sizeof(double))
        self.extent = <double*>self.workspace.zeros(2 * n, sizeof(double))
        self.leads = <Lead*>self.workspace.empty(n, sizeof(Lead))
        for i in range(n):
            for k in range(d):
                self.boxes[2 * d * i + k] = self.boxes[2 * d * i + d + k] = X[i * d + k]
        return 0

    cdef void add_node(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t d = self.d, k
        cdef Merge* merge = merge_of(self.forest, node)
        cdef double* box = self.boxes + 2 * d * node
        cdef const double* left = self.boxes + 2 * d * merge.left
        cdef const double* right = self.boxes + 2 * d * merge.right
        for k in range(d):
            box[k], box[d + k] = min(left[k], right[k]), max(left[d + k], right[d + k])
        self.extent[node] = self.squared_bound(node, node)

    cdef double squared_bound(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Between the far corners of two boxes."""
        cdef Py_ssize_t d = self.d, k
        cdef const double* box_a = self.boxes + 2 * d * a
        cdef const double* box_b = self.boxes + 2 * d * b
        cdef double total = 0, span
        for k in range(d):
            span = max(box_a[d + k] - box_b[k], box_b[d + k] - box_a[k])
            total += span * span
        return total

    cdef double distance(self, Py_ssize_t a, Py_ssize_t b, double enough) noexcept nogil:
        """Between two nodes; or anything above `enough`, once the distance is known to be."""
        cdef Py_ssize_t d = self.d, n_leads = 1, k
        cdef const double* box_a = self.boxes + 2 * d * a
        cdef const double* box_b = self.boxes + 2 * d * b
        cdef double best = 0, span, limit = enough * enough * (1 + 1e-14)
        cdef Lead lead, first, second
        cdef Merge* merge
        for k in range(d):  # Some pair spans each axis.
            span = max(box_a[d + k] - box_b[k], box_b[d + k] - box_a[k])
            best = max(best, span * span)
        self.leads[0] = Lead(a, b, self.squared_bound(a, b))
        while n_leads and best <= limit:
            n_leads -= 1
            lead = self.leads[n_leads]
            while lead.bound > best:
                if self.extent[lead.a] < self.extent[lead.b]:
                    lead.a, lead.b = lead.b, lead.a
                if self.extent[lead.a] == 0:
                    best = lead.bound
                    break
                merge = merge_of(self.forest, lead.a)
                first = Lead(merge.left, lead.b, self.squared_bound(merge.left, lead.b))
                second = Lead(merge.right, lead.b, self.squared_bound(merge.right, lead.b))
                if first.bound < second.bound:
                    first, second = second, first
                self.leads[n_leads] = second
                n_leads += second.bound > best
                lead = first
        return sqrt(best)
