# Functions that vectorise, and give the same bits on every processor.
# Each is right to a few units in the last place.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy


cdef inline uint64_t bits_of(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(double))
    return bits


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, sizeof(double))
    return value


cdef inline double whole_power(double x, int p) noexcept nogil:
    """For p from 0 to 7."""
    cdef double square = x * x
    return (x if p & 1 else 1) * (square if p & 2 else 1) * (square * square if p & 4 else 1)


cdef inline double logarithm(double x) noexcept nogil:
    """For positive, normal x. Anything else gives a finite number."""
    # x = 2^e · m, with m between √½ and √2.
    cdef uint64_t biased = (bits_of(x) + (bits_of(1) - bits_of(0.7071067811865476))) >> 52
    cdef double e = from_bits(bits_of(2.0 ** 52) | biased) - (2.0 ** 52 + 1023)
    cdef double m = from_bits(bits_of(x) + bits_of(1) - (biased << 52))
    # ln m = 2 artanh(s)
    cdef double s = (m - 1) / (m + 1), z = s * s, z2 = z * z, z4 = z2 * z2
    cdef double series = (
        (2.0 / 3 + 2.0 / 5 * z) + z2 * (2.0 / 7 + 2.0 / 9 * z)
        + z4 * ((2.0 / 11 + 2.0 / 13 * z) + z2 * (2.0 / 15 + 2.0 / 17 * z) + z4 * (2.0 / 19))
    )
    return e * 0.6931471805599453 + s * (2 + z * series)


cdef inline double exponential(double x) noexcept nogil:
    """x is first clipped to between -700 and 700."""
    x = min(max(x, -700.0), 700.0)
    # x = e · ln 2 + r. Adding the constant rounds e, and leaves it, biased, in the lowest bits.
    cdef double rounded = x * 1.4426950408889634 + (1.5 * 2.0 ** 52 + 1023)
    cdef double e = rounded - (1.5 * 2.0 ** 52 + 1023)
    # ln 2 comes in two parts, so that the first product is exact.
    cdef double r = x - e * 0.6931471803691238 - e * 1.9082149292705877e-10
    cdef double r2 = r * r, r4 = r2 * r2
    cdef double series = (
        (1 + r) + r2 * (1.0 / 2 + 1.0 / 6 * r)
        + r4 * (
            (1.0 / 24 + 1.0 / 120 * r) + r2 * (1.0 / 720 + 1.0 / 5040 * r)
            + r4 * (
                (1.0 / 40320 + 1.0 / 362880 * r) + r2 * (1.0 / 3628800 + 1.0 / 39916800 * r)
                + r4 * (1.0 / 479001600)
            )
        )
    )
    return series * from_bits(bits_of(rounded) << 52)
