"""What the processor and its operating system support."""

cdef extern from *:
    """
    #if defined(__x86_64__) && !defined(_MSC_VER)
    #define HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma") && HAS("bmi2") && HAS("popcnt"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") \
                        && HAS("avx512vl") && HAS("avx512vpopcntdq"))
    """
    const bint HAS_AVX2
    const bint HAS_AVX512


def instruction_sets():
    """Return the instruction sets that can run here, slowest first."""
    supported = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512}
    return [name for name, runs in supported.items() if runs]
