/* What Cython cannot say, for GCC and Clang. */

/* A Vector is VECTOR neighbouring doubles, at any alignment, that are computed on together. */
#define VECTOR 4
typedef double Vector __attribute__((vector_size(32), aligned(8), may_alias));
#define spread(number) ((Vector){(number), (number), (number), (number)})
#define gather(at, stride) ((Vector){(at)[0], (at)[stride], (at)[2 * (stride)], (at)[3 * (stride)]})
#define pick(at, i) ((Vector){(at)[(i)[0]], (at)[(i)[1]], (at)[(i)[2]], (at)[(i)[3]]})

/* The inlined loops are compiled a second time for AVX2 and FMA, and chosen at run time. */
#if defined(__x86_64__)
#include <cpuid.h>

static void contract_wide(void *) __attribute__((target("avx2,fma")));

static int has_wide_vectors(void) {
    unsigned a, b, c, d, needed = bit_FMA | bit_OSXSAVE | bit_AVX;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & needed) != needed) return 0;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & 6) != 6) return 0; /* the operating system does not save the wide registers */
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}
#else
#define has_wide_vectors() 0
#endif

/* AddressSanitizer sees an overrun only if every buffer is an allocation of its own. */
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZING 1
#else
#define SANITIZING 0
#endif
