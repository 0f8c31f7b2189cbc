# A floating-point minimum does not vectorise, and an integer one does. These keys order as their
# doubles do, negative ones included. NaN has no place among them.

from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy


cdef inline int64_t key_of(double value) noexcept nogil:
    cdef int64_t bits
    value += 0.0  # -0.0 becomes 0.0
    memcpy(&bits, &value, sizeof(double))
    return bits ^ ((bits >> 63) & INT64_MAX)


cdef inline double value_of(int64_t key) noexcept nogil:
    cdef double value
    key ^= (key >> 63) & INT64_MAX
    memcpy(&value, &key, sizeof(double))
    return value
