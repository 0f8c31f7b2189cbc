"""Copying between a square distance matrix and its condensed form, whatever the cells mean."""

from libc.string cimport memcpy, memset

from _hiercluster.compiler cimport prefetch
from _hiercluster.crew cimport Crew
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.layouts cimport condensed_place

cdef enum:
    BAND = 128  # Rows in a task.
    SIDE = 8  # Columns that are mirrored together, to fill a cache line.

cdef struct Job:
    char* square
    char* vector
    Py_ssize_t n, cell_bytes
    bint to_square


cdef inline void mirror(
    const Job* job, Py_ssize_t top, Py_ssize_t bottom, Py_ssize_t size
) noexcept nogil:
    """Fill some rows below the diagonal. `size` is a constant at each call."""
    cdef char* square = job.square
    cdef const char* vector = job.vector
    cdef Py_ssize_t n = job.n, left = 0, i, j
    cdef const char* runs[SIDE]
    cdef char* to
    while left < bottom:
        for j in range(SIDE):
            runs[j] = vector + (condensed_place(n, min(left + j, n - 1), 0) + 1) * size
        for i in range(max(top, left + 1), bottom):
            to = square + (i * n + left) * size
            prefetch(to + 2 * SIDE * size)
            prefetch(vector + condensed_place(n, min(left + SIDE + i % SIDE, i), i) * size)
            for j in range(min(<Py_ssize_t>SIDE, i - left)):
                memcpy(to + j * size, runs[j] + (i - 1) * size, size)
        left += SIDE


cdef int convert_band(void* context, Py_ssize_t band, int worker) except -1 nogil:
    cdef const Job* job = <Job*>context
    cdef Py_ssize_t n = job.n, size = job.cell_bytes, top = band * BAND, i
    cdef Py_ssize_t bottom = min(top + BAND, n)
    cdef char* diagonal
    cdef char* run
    for i in range(top, bottom):
        diagonal = job.square + (i * n + i) * size
        run = job.vector + condensed_place(n, i, i + 1) * size
        if job.to_square:
            memset(diagonal, 0, size)
            memcpy(diagonal + size, run, (n - i - 1) * size)
        else:
            memcpy(run, diagonal + size, (n - i - 1) * size)
    if not job.to_square:
        return 0
    if size == 8:
        mirror(job, top, bottom, 8)
    elif size == 4:
        mirror(job, top, bottom, 4)
    else:
        mirror(job, top, bottom, size)
    return 0


def convert(square, vector, bint to_square, start_crew):
    """Both arrays are C-ordered and of one dtype, which holds no Python objects."""
    cdef Job job = Job(
        <char*>address_of(square), <char*>address_of(vector), len(square), square.itemsize,
        to_square,
    )
    cdef Py_ssize_t band, n_bands = (job.n + BAND - 1) // BAND
    cdef Crew crew
    if n_bands > 3:
        with start_crew() as crew:
            with nogil:
                crew.run(convert_band, &job, n_bands)
    else:
        for band in range(n_bands):
            convert_band(&job, band, 0)
