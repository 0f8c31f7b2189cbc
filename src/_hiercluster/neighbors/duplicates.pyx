"""Equal rows, found by hashing."""

from cython cimport floating
from libc.stdint cimport uint64_t

import numpy as np

from _hiercluster.compiler cimport prefetch
from _hiercluster.keys cimport key_of

cdef enum:
    LOOKAHEAD = 16


def first_equal_rows(const floating[:, ::1] X):
    """For each row, the lowest index of an equal row. -0.0 equals 0.0."""
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], row, slot
    cdef int bits = int(2 * n).bit_length()
    cdef Py_ssize_t last_slot = (<Py_ssize_t>1 << bits) - 1
    result = np.empty(n, np.intp)
    cdef Py_ssize_t[::1] first = result
    cdef uint64_t[::1] hashes = np.empty(n, np.uint64)
    cdef Py_ssize_t[::1] table = np.full(last_slot + 1, -1, np.intp)
    with nogil:
        for row in range(n):
            hashes[row] = hash_row(&X[row, 0], d)
        for row in range(n):
            prefetch(&table[hashes[min(row + LOOKAHEAD, n - 1)] & last_slot])
            slot = hashes[row] & last_slot
            while table[slot] >= 0 and not (
                hashes[table[slot]] == hashes[row] and are_equal(&X[table[slot], 0], &X[row, 0], d)
            ):
                slot = (slot + 1) & last_slot
            if table[slot] < 0:
                table[slot] = row
            first[row] = table[slot]
    return result


cdef inline uint64_t hash_row(const floating* row, Py_ssize_t d) noexcept nogil:
    # The terms are independent, so a long row is not one chain of multiplications.
    cdef uint64_t total = 0
    cdef Py_ssize_t k
    for k in range(d):
        total += scramble(<uint64_t>key_of(row[k]) + (k + 1) * 0x9E3779B97F4A7C15ULL)
    return scramble(total)


cdef inline uint64_t scramble(uint64_t bits) noexcept nogil:
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93ULL
    return bits ^ (bits >> 32)


cdef inline bint are_equal(const floating* a, const floating* b, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(d):
        if key_of(a[k]) != key_of(b[k]):
            return False
    return True
