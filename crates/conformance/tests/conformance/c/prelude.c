#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef NATIVE
void mark_line(int line);
#define HERE mark_line(__LINE__)
#else
#define HERE (void)0
#endif

static uint64_t hash;
/* Bounds the number of calls. */
static int fuel = 60;

union pun { uint64_t whole; uint32_t words[2]; int16_t halves[4]; uint8_t bytes[8]; double real; float singles[2]; };

/* The sign and payload of a NaN are the compiler's choice, so they must not reach the hash. */
static double quiet(double x) { return x != x ? NAN : x; }
static float quietf(float x) { return x != x ? NAN : x; }

static void mix(uint64_t value) { hash = (hash ^ value ^ hash >> 29) * 0x9e3779b97f4a7c15u + 1; }
static void mix_real(double value) { uint64_t bits; value = quiet(value); memcpy(&bits, &value, 8); mix(bits); }
static int sign(int value) { return (value > 0) - (value < 0); }

/* Arithmetic that goes up to the edge of what is defined, and no further. */
#define SAFE(T, LOW, HIGH) \
    static inline T add_##T(T a, T b) { T r; return __builtin_add_overflow(a, b, &r) ? r : a + b; } \
    static inline T sub_##T(T a, T b) { T r; return __builtin_sub_overflow(a, b, &r) ? r : a - b; } \
    static inline T mul_##T(T a, T b) { T r; return __builtin_mul_overflow(a, b, &r) ? r : a * b; } \
    static inline T div_##T(T a, T b) { return b == 0 || (a == LOW && b == (T)-1) ? a : a / b; } \
    static inline T rem_##T(T a, T b) { return b == 0 || (a == LOW && b == (T)-1) ? b : a % b; } \
    static inline T shl_##T(T a, unsigned n) { n %= 8 * sizeof a; return a < 0 || a > HIGH >> n ? a : a << n; } \
    static inline T to_##T(double x) { return x > (double)LOW - 1 && x < (double)HIGH + 1 ? (T)x : 1; }
SAFE(int8_t, INT8_MIN, INT8_MAX)
SAFE(int16_t, INT16_MIN, INT16_MAX)
SAFE(int32_t, INT32_MIN, INT32_MAX)
SAFE(int64_t, INT64_MIN, INT64_MAX)
SAFE(uint8_t, 0, UINT8_MAX)
SAFE(uint16_t, 0, UINT16_MAX)
SAFE(uint32_t, 0, UINT32_MAX)
SAFE(uint64_t, 0, UINT64_MAX)

static void leak(int **out, int value) { int local = value; *out = &local; }
