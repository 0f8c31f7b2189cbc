# The few things that C compilers offer and Cython has no word for.

from libc.stdint cimport int64_t, uint64_t

cdef extern from * nogil:
    """
    #if defined(__AVX512F__)
    #define HC_VECTOR_BYTES 64
    #elif defined(__AVX2__)
    #define HC_VECTOR_BYTES 32
    #else
    #define HC_VECTOR_BYTES 16
    #endif

    #if defined(__AVX512F__) || defined(__aarch64__)
    #define HC_VECTOR_REGISTERS 32
    #else
    #define HC_VECTOR_REGISTERS 16
    #endif

    #ifdef _MSC_VER
    #include <intrin.h>
    #define hc_prefetch(address) ((void)(address))
    static int hc_lowest_bit(uint64_t x) { unsigned long i; _BitScanForward64(&i, x); return i; }
    #define hc_load(p) _InterlockedOr64((p), 0)
    #define hc_exchange(p, value) _InterlockedExchange64((p), (value))
    #define hc_fetch_add(p, value) _InterlockedExchangeAdd64((p), (value))
    #else
    #define hc_prefetch(address) __builtin_prefetch(address)
    #define hc_lowest_bit(x) __builtin_ctzll(x)
    #define hc_load(p) __atomic_load_n((p), __ATOMIC_SEQ_CST)
    #define hc_exchange(p, value) __atomic_exchange_n((p), (value), __ATOMIC_SEQ_CST)
    #define hc_fetch_add(p, value) __atomic_fetch_add((p), (value), __ATOMIC_SEQ_CST)
    #endif

    #if defined(__x86_64__) && !defined(_MSC_VER)
    #define hc_pause() __builtin_ia32_pause()
    #else
    #define hc_pause() ((void)0)
    #endif
    """
    # The width and number of vector registers in the copy being compiled.
    enum: VECTOR_BYTES "HC_VECTOR_BYTES"
    enum: VECTOR_REGISTERS "HC_VECTOR_REGISTERS"

    void prefetch "hc_prefetch"(const void* address)
    int lowest_bit "hc_lowest_bit"(uint64_t nonzero)
    void pause "hc_pause"()
    int64_t atomic_load "hc_load"(int64_t* place)
    int64_t atomic_exchange "hc_exchange"(int64_t* place, int64_t value)
    int64_t atomic_fetch_add "hc_fetch_add"(int64_t* place, int64_t value)
