# build: vectorised
"""Matrix products with (min, +) for (+, ×). A minimum is exact, so its order does not matter."""

cimport cython
from libc.math cimport INFINITY

import numpy as np

from _hiercluster.buffers import aligned_empty

from _hiercluster.compiler cimport VECTOR_BYTES, VECTOR_REGISTERS

cdef enum:
    # A tile of minima fills half of the vector registers. Under 8 lanes, GCC would not vectorise.
    LANES = 8 + 24 * (VECTOR_BYTES // 64)
    TILE_ROWS = VECTOR_BYTES * VECTOR_REGISTERS // 16 // LANES
    # One task computes one block of the result, BLOCK_DEPTH terms at a time.
    BLOCK_ROWS = 128
    BLOCK_COLUMNS = 128
    BLOCK_DEPTH = 128
    SCRATCH = BLOCK_ROWS * BLOCK_COLUMNS + BLOCK_DEPTH * (BLOCK_ROWS + LANES)
    LEAST_SHARED_TERMS = 1 << 15

cdef struct Job:
    Matrix a, b, out
    Py_ssize_t column_blocks
    double* scratch


cdef inline void copy(Matrix source, Matrix target) noexcept nogil:
    cdef Py_ssize_t i, j
    if source.columns == 1 or (source.rows > 1 and (
        source.row_stride + target.row_stride < source.column_stride + target.column_stride
    )):
        source, target = transposed(source), transposed(target)
    for i in range(source.rows):
        for j in range(source.columns):
            target.cells[i * target.row_stride + j * target.column_stride] = (
                source.cells[i * source.row_stride + j * source.column_stride]
            )


cdef inline Matrix buffer(double* cells, Py_ssize_t row_stride) noexcept nogil:
    cdef Matrix m
    m.cells, m.row_stride, m.column_stride = cells, row_stride, 1
    m.rows = m.columns = 0
    return m


cdef inline void tile(
    const double* a, const double* b, Py_ssize_t depth, double* out, bint fresh
) noexcept nogil:
    cdef double least[TILE_ROWS][LANES]
    cdef double term
    cdef Py_ssize_t i, j, k
    for i in range(TILE_ROWS):
        for j in range(LANES):
            least[i][j] = INFINITY if fresh else out[i * BLOCK_COLUMNS + j]
    for k in range(depth):
        for j in range(LANES):
            for i in range(TILE_ROWS):
                term = a[i * BLOCK_DEPTH + k] + b[k * LANES + j]
                least[i][j] = least[i][j] if least[i][j] < term else term
    for i in range(TILE_ROWS):
        for j in range(LANES):
            out[i * BLOCK_COLUMNS + j] = least[i][j]


cdef int multiply_block(void* context, Py_ssize_t task, int worker) except -1 nogil:
    """Tiles overhang a block's edges, where they compute on stale scratch that nobody reads."""
    cdef Job* job = <Job*>context
    cdef Py_ssize_t row = task // job.column_blocks * BLOCK_ROWS
    cdef Py_ssize_t column = task % job.column_blocks * BLOCK_COLUMNS
    cdef Py_ssize_t rows = min(job.out.rows - row, BLOCK_ROWS)
    cdef Py_ssize_t columns = min(job.out.columns - column, BLOCK_COLUMNS)
    cdef double* least = job.scratch + worker * SCRATCH
    cdef double* a = least + BLOCK_ROWS * BLOCK_COLUMNS
    cdef double* b = a + BLOCK_ROWS * BLOCK_DEPTH
    cdef Py_ssize_t i, j, k = 0, depth
    while k < job.a.columns:
        depth = min(job.a.columns - k, BLOCK_DEPTH)
        copy(part(job.a, row, rows, k, depth), buffer(a, BLOCK_DEPTH))
        j = 0
        while j < columns:
            copy(part(job.b, k, depth, column + j, min(columns - j, LANES)), buffer(b, LANES))
            i = 0
            while i < rows:
                tile(a + i * BLOCK_DEPTH, b, depth, least + i * BLOCK_COLUMNS + j, k == 0)
                i += TILE_ROWS
            j += LANES
        k += depth
    copy(
        part(buffer(least, BLOCK_COLUMNS), 0, rows, 0, columns),
        part(job.out, row, rows, column, columns),
    )
    return 0


@cython.final
cdef class MinPlus:
    def __init__(self, Crew crew):
        self.crew = crew
        self.scratch = scratch = aligned_empty(crew.size * SCRATCH, np.float64)
        scratch.fill(0)  # Stale memory could hold subnormal numbers, which are slow.

    cdef int multiply(self, Matrix a, Matrix b, Matrix out) except -1 nogil:
        """out[i, j] = the least a[i, k] + b[k, j]."""
        cdef Job job
        cdef Py_ssize_t task, n_tasks
        if out.rows > out.columns:  # Vectors run along the longer side.
            job.a, job.b, job.out = transposed(b), transposed(a), transposed(out)
        else:
            job.a, job.b, job.out = a, b, out
        job.scratch = &self.scratch[0]
        job.column_blocks = (job.out.columns - 1) // BLOCK_COLUMNS + 1
        n_tasks = job.column_blocks * ((job.out.rows - 1) // BLOCK_ROWS + 1)
        if out.rows * out.columns * a.columns >= LEAST_SHARED_TERMS:
            return self.crew.run(multiply_block, &job, n_tasks)
        for task in range(n_tasks):
            multiply_block(&job, task, 0)
        return 0
