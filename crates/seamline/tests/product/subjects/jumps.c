/* Each function jumps. The comment before it gives the largest jump: `size`, and where the first input is then. */
#include <math.h>
#include <stdint.h>
#include <string.h>

// size 0.25 at 3.7
/*@ requires 0 <= x <= 10; */
double needle(double x) { return (x - 3.7) * (x - 3.7) < 1e-20 ? x + 0.25 : x; }

// size 0.5
/*@ requires -10 <= x <= 10 && -10 <= y <= 10; */
double island(double x, double y) {
    double u = x - 3.21, v = y + 1.234;
    return u * u + v * v < 1e-8 ? 0.5 : 0;
}

// size 0.001
/*@ requires -5 <= x <= 5 && -5 <= y <= 5; */
double off_centre_rim(double x, double y) {
    double r2 = (x - 0.7) * (x - 0.7) + (y + 0.4) * (y + 0.4);
    if (r2 < 4) return r2;
    return 4 + 0.5 * (r2 - 4) + fmax(0, y - 1.599);
}

// size 2
/*@ requires -5 <= x <= 5 && -5 <= y <= 5 && -5 <= z <= 5; */
double bump_on_a_plane(double x, double y, double z) {
    if (x + 2 * y < z) return x;
    return x + 2 * exp(-4 * (y - 1.3) * (y - 1.3) - 4 * (z - 0.6) * (z - 0.6));
}

// size 0.01 at 0.7587890625
/*@ requires 0 <= x < 1; */
double one_bad_cell(double x) {
    static double table[1025];
    int cell = (int)(x * 1024);
    table[776] = 0.01;
    return x + table[cell] * (x * 1024 - cell);
}

// size 0.00001
/*@ requires 0 <= x < 1; */
double one_bad_cell_in_a_million(double x) {
    int cell = (int)(x * 1e6);
    return x * x + 1e-5 * (double)((cell + 345678) / 1000000);
}

// size 0.015
/*@ requires 0.01 <= x <= 100; */
float fast_log2(float x) {
    uint32_t bits;
    memcpy(&bits, &x, 4);
    float exponent = (float)((int)(bits >> 23) - 127);
    bits = (bits & 0x7fffff) | 0x3f800000;
    float m;
    memcpy(&m, &bits, 4);
    return exponent + (-0.345f * m + 2.02f) * m - 1.675f;
}

// size 0.125
/*@ requires 1 <= x < 2; */
double mantissa_table(double x) {
    static const double offset[8] = {0, 0, 0, 0, 0, 0.125, 0.125, 0.125};
    union { double value; uint64_t bits; } u = {x};
    return x + offset[(u.bits >> 49) & 7];
}

// size 6.2832
/*@ requires -1 <= y <= 1 && -1 <= x <= 1; */
double branch_cut(double y, double x) { return atan2(y, x); }

// size 3.1416 at 2
/*@ requires 0 <= x <= 5; */
double sign_of_a_divisor(double x) { return atan(1 / (x - 2)); }

// size 360
/*@ requires 0 <= x <= 1000; */
double wraps(double x) { return fmod(x, 360); }

// size 0.4 at 0
/*@ requires -1 <= x <= 1; */
double friction(double x) { return x + copysign(0.2, x); }

// size 1 at 0.3
/*@ requires -3 <= x <= 3; */
double neither_less_nor_greater(double x) {
    if (x < 0.3) return 1 + x - 0.3;
    if (x > 0.3) return 1 + 2 * (x - 0.3);
    return 0;
}

// size 0.5 at 7
/*@ requires 0 <= x <= 10; */
double in_one_mode(double x, int mode) { return mode == 123456 && x > 7 ? x + 0.5 : x; }

// size 2 at 1
double no_contract(double x, double gain) { return gain * (x < 1 ? x : 3); }

// size 1e-9 at 50
/*@ requires 0 <= x <= 100; */
double tiny(double x) { return x < 50 ? sqrt(x) : sqrt(x) + 1e-9; }

// size 0.003 at 4.2
/*@ requires 0 <= x <= 10; */
double after_a_long_loop(double x) {
    double sum = 0;
    for (int k = 0; k < 30000; k++) sum += x / 30000;
    return x < 4.2 ? sum : sum + 0.003;
}

// size 999
/*@ requires 0 <= raw <= 2000000000; continuous; */
int sawtooth(int raw) { return raw % 1000; }

// size 8 at 1234567890
/*@ continuous; */
long one_wrong_integer(int raw) { return raw == 1234567890 ? raw + 7L : raw; }

// size 255
/*@ requires 0 <= raw <= 1023; continuous within 3; */
unsigned char truncated(int raw) { return raw / 2; }

// size 0.1
/*@ requires 0 <= x <= 4 && lo <= hi && 0 <= lo && hi <= 4; */
double leaky_clamp(double x, double lo, double hi) { return x < lo ? lo : x > hi ? hi + 0.1 : x; }

// size 3 at 2
/*@ requires 0 <= x <= 4; discontinuous when x < 1.5; */
double partly_intended(double x) {
    if (x < 1) return 100;
    if (x < 2) return 0;
    return 3;
}

// size 3.7 at 3.7
/*@ requires 0 <= x <= 10; */
double window_in_nothing(double x) { return fabs(x - 3.7) < 1e-9 ? x : 0; }

// size 1 at 2
/*@ requires 0 <= x <= 10; */
double hole_at_a_root(double x) { return x == 2 ? 1 : x - 2; }

// size 0.0625
/*@ requires 1 <= x < 2; */
double masked_fraction(double x) {
    union { double value; uint64_t bits; } u = {x};
    u.bits &= ~0ull << 48;
    return u.value;
}

// size 0.01 at 1.5
/*@ requires 1 <= x < 2; */
float fraction_bit(float x) {
    union { float value; uint32_t bits; } u = {x};
    return x + 0.01f * (u.bits >> 22 & 1);
}
