# build: vectorised
"""Storage for rows of distances that all get narrower as clusters merge.

Rows lie in pages. Narrowing packs each page in place, which makes room in it for more rows. Pages
are touched only when the open ones are full.
"""

cimport cython

from _hiercluster.scans cimport row_stride

cdef enum:
    PAGE_ROWS = 16  # At first.
    PAGE_SLOTS = 256  # At most.


def bytes_per_row(Py_ssize_t width):
    return 8 * row_stride(width) + 16 * PAGE_SLOTS // PAGE_ROWS


@cython.final
cdef class RowCache:
    def __init__(self, Workspace workspace, Py_ssize_t n, Py_ssize_t n_rows):
        self.workspace = workspace
        self.stride = row_stride(n)
        self.page_size = PAGE_ROWS * self.stride
        self.n_pages = (n_rows + PAGE_ROWS - 1) // PAGE_ROWS
        self.arena = <double*>workspace.empty(self.n_pages * self.page_size, sizeof(double))
        self.row = <double**>workspace.zeros(n, sizeof(double*))
        self.slot_of = workspace.indices(n, -1)
        self.owner = workspace.indices(self.n_pages * PAGE_SLOTS, -1)
        self.free_slots = <Py_ssize_t*>workspace.empty(
            self.n_pages * PAGE_SLOTS, sizeof(Py_ssize_t)
        )

    cdef Py_ssize_t room(self) noexcept nogil:
        """How many more rows can be taken."""
        if self.n_pages == self.n_open_pages:
            return self.n_free
        return self.n_free + (self.n_pages - self.n_open_pages) * self._slots_per_page()

    cdef double* take(self, Py_ssize_t cluster) noexcept nogil:
        if self.n_free == 0:
            self._list_free_slots(self.n_open_pages)
            self.n_open_pages += 1
        self.n_free -= 1
        self.n_used += 1
        cdef Py_ssize_t slot = self.free_slots[self.n_free]
        self.owner[slot] = cluster
        self.slot_of[cluster] = slot
        self.row[cluster] = self._address(slot)
        return self.row[cluster]

    cdef void release(self, Py_ssize_t cluster) noexcept nogil:
        self.owner[self.slot_of[cluster]] = -1
        self.row[cluster] = NULL
        self.free_slots[self.n_free] = self.slot_of[cluster]
        self.n_free += 1
        self.n_used -= 1

    cdef int narrow(self, const Py_ssize_t* kept, Py_ssize_t n_kept, Crew crew) except -1 nogil:
        """Keep only these columns, given in ascending order. Every row moves."""
        cdef Py_ssize_t page
        self.kept = kept
        self.n_kept = n_kept
        self.stride = row_stride(n_kept)
        if self.n_used * n_kept > 50_000:
            crew.run(narrow_page, <void*>self, self.n_open_pages)
        else:
            for page in range(self.n_open_pages):
                narrow_page(<void*>self, page, 0)
        self.n_free = 0
        for page in range(self.n_open_pages - 1, -1, -1):
            self._list_free_slots(page)
        return 0

    cdef Py_ssize_t _slots_per_page(self) noexcept nogil:
        return min(self.page_size // self.stride, PAGE_SLOTS)

    cdef double* _address(self, Py_ssize_t slot) noexcept nogil:
        return self.arena + slot // PAGE_SLOTS * self.page_size + slot % PAGE_SLOTS * self.stride

    cdef void _list_free_slots(self, Py_ssize_t page) noexcept nogil:
        cdef Py_ssize_t first = page * PAGE_SLOTS, slot
        for slot in range(first + self._slots_per_page() - 1, first - 1, -1):
            if self.owner[slot] < 0:
                self.free_slots[self.n_free] = slot
                self.n_free += 1


cdef int narrow_page(void* context, Py_ssize_t page, int worker) except -1 nogil:
    cdef const Py_ssize_t* kept = (<RowCache>context).kept
    cdef Py_ssize_t n_kept = (<RowCache>context).n_kept, slot, cluster, j
    cdef double* old
    cdef double* new
    for slot in range(page * PAGE_SLOTS, (page + 1) * PAGE_SLOTS):
        cluster = (<RowCache>context).owner[slot]
        if cluster >= 0:
            old = (<RowCache>context).row[cluster]
            new = (<RowCache>context).row[cluster] = (<RowCache>context)._address(slot)
            for j in range(n_kept):
                new[j] = old[kept[j]]
    return 0
