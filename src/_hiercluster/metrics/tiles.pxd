from _hiercluster.compiler cimport VECTOR_BYTES
from _hiercluster.metrics.formulas cimport Column, Note

cdef enum:
    STRIP = VECTOR_BYTES // 2  # Points in four vectors of doubles.

cdef struct Table:
    const char* cells
    bint is_float32
    Py_ssize_t row_bytes
    Py_ssize_t d  # The coordinates that are accumulated.
    const double* offsets  # Per row, subtracted from each cell; or NULL.
    const Note* notes  # Per row, or NULL.
    const Column* columns
    double p

# Strips lie end to end. In each, point j's coordinate k is at [k * STRIP + j].
cdef struct Strips:
    const Table* table
    const void* cells
    bint is_float32
    const Py_ssize_t* members
    const double* sizes  # The members' notes, field by field.
    const double* lasts

cdef struct Block:
    const Table* table
    const Py_ssize_t* rows
    Py_ssize_t n_rows, start, stop
    double* out
    Py_ssize_t out_stride

# The loops for one formula. Their first argument is its tag, which is never read.
ctypedef double (*PairLoop)(void*, const Table*, Py_ssize_t, Py_ssize_t) noexcept nogil
ctypedef void (*BlockLoop)(void*, const Strips*, const Block*) noexcept nogil


cdef class Loops:
    cdef PairLoop pair
    cdef BlockLoop block


cdef inline const char* row_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return table.cells + row * table.row_bytes


cdef inline double offset_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return 0 if table.offsets == NULL else table.offsets[row]


cdef inline Note note_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return Note(0, 0) if table.notes == NULL else table.notes[row]
