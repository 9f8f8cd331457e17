/* Each function maps two doubles to a double, with no undefined behaviour for any input. */
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLE(name) double sample_##name(double x, double y)

static uint64_t bits(double x) { uint64_t u; memcpy(&u, &x, 8); return u; }
static double digest(uint64_t u) { return (uint32_t)(u ^ u >> 32); }
static double apply(double (*f)(double), double x) { return f(x); }

SAMPLE(rounding) { return floor(x) + ceil(y) + trunc(x) + round(y) + nearbyint(x) + rintf(y); }
SAMPLE(elementary) { return sin(x) + atan2(x, y) + expf(y) + sqrt(fabs(x)) + erf(y); }
SAMPLE(by_pointer) { return apply(cos, x) + apply(fabs, y); }
SAMPLE(fraction) { double whole, part = modf(x, &whole); return y > 0 ? whole : part; }
SAMPLE(exponent) { int e; double m = frexp(x, &e); return isfinite(x) ? ldexp(m, 3) + e : 0; }
SAMPLE(scale) { return scalbln(x, y > 0 ? 1L << 40 : -3); }
SAMPLE(quotient) { int q = 0; double r = remquo(x, y, &q); return isnan(r) ? 0 : q % 8; }
SAMPLE(remainders) { return fmod(x, y) + remainder(x, y); }
SAMPLE(gamma_sign) { int sign; lgamma_r(x, &sign); return isfinite(x) ? sign : 0; }
SAMPLE(both) { double s, c; sincos(x, &s, &c); return s - c; }
SAMPLE(to_long) { return fabs(x) < 1e9 ? lround(x) * 3 + lrint(x) : nan(""); }
SAMPLE(bessel) { return jn(2, fmin(fabs(x), 50)) + fdim(x, y) + fma(x, y, 1); }
SAMPLE(classes) {
    return !!isnan(x) + 2 * isinf(x) + 8 * !!isfinite(x) + 16 * !!isnormal((float)x) + 32 * !!signbit(x) +
           64 * fpclassify(x) + 512 * fpclassify((float)y) + 4096 * isunordered(x, y) + 8192 * islessgreater(x, y);
}
SAMPLE(bit_counts) {
    uint64_t u = bits(x) | 256;
    return __builtin_clzll(u) + 64 * __builtin_ctzll(u) + 4096 * __builtin_popcountll(u) + digest(__builtin_bswap64(u));
}
SAMPLE(rotations) { return digest(__builtin_rotateleft64(bits(x), bits(y) >> 50) ^ __builtin_rotateright32(bits(x) >> 30, bits(y) >> 52)); }
SAMPLE(wide) { return digest((unsigned __int128)bits(x) * bits(y) >> 61); }
SAMPLE(overflow) { int64_t r; return __builtin_mul_overflow((int64_t)bits(x) >> 31, (int64_t)bits(y) >> 31, &r) + digest(r); }

struct vec { float x, y, z; };
struct big { double a[5]; };
static struct vec turn(struct vec v) { return (struct vec){v.y, v.z, v.x}; }
static struct big spoil(struct big b) { b.a[0] = b.a[4]; return b; }
SAMPLE(structs) { struct big b = {{x, 0, 0, 0, y}}; return spoil(b).a[0] - b.a[0] + turn((struct vec){1, x, y}).y; }
SAMPLE(fields) { struct { unsigned a : 3; int b : 17; } s = {bits(x) >> 52, bits(y) >> 47}; return s.a + s.b; }

typedef float floats __attribute__((vector_size(16)));
typedef uint64_t words __attribute__((vector_size(16)));
SAMPLE(vectors) {
    floats a = {x > 0, y > 0, 3, 4}, b = __builtin_shufflevector(a, a * a, 7, 0, 1, 6);
    b[bits(x) >> 62] = 5;
    return digest(((words)b)[1]) + ((floats)((words)b >> 1))[bits(y) >> 62];
}
SAMPLE(heap) {
    double *p = calloc(2, sizeof *p);
    p[1] = x;
    p = realloc(p, 4 * sizeof *p);
    memmove(p + 1, p, 2 * sizeof *p);
    errno = 3;
    double r = p[2] + p[1] + errno;
    free(p);
    return r;
}
SAMPLE(atomics) {
    int n = 5, expected = x > y ? 7 : 0;
    __atomic_fetch_add(&n, 2, __ATOMIC_SEQ_CST);
    return __atomic_compare_exchange_n(&n, &expected, 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) + 2 * n + 32 * expected;
}
static const struct link { const struct link *next; float weight; } ring[2] = {{&ring[1], 0.1f}, {ring, -2.5f}};
SAMPLE(control) {
    const struct link *at = ring;
    double total = 0;
    for (unsigned i = 0; i < 5 && !(x < y && i == 3); i++, at = at->next)
        switch ((bits(x) >> 50) + i & 3) { case 0: continue; case 1: total += 1; default: total += at->weight; }
    return total;
}
