/* `curve` as in f.c, on a machine that can be made to fail for one call. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double knots[5] = {0, 1, 1.5, 3.5, 4};
static unsigned long long flipped_bits;
static double knot_error;

static double curve(double x) {
    int k = x >= 0 && x < 4 ? (int)x : 0;
    double result = knots[k] + knot_error + (x - k) * (knots[k + 1] - knots[k]);
    unsigned long long bits;
    memcpy(&bits, &result, sizeof bits);
    bits ^= flipped_bits;
    memcpy(&result, &bits, sizeof bits);
    flipped_bits = 0;
    knot_error = 0;
    return result;
}

#include "curve.guard.c"

float scaled_guarded(float, unsigned char, _Bool);
extern unsigned long scaled_guard_counts[3];

static int hooked;
static void hook(enum seamline_fault fault, const double *inputs, double result) { hooked++; }
static double uniform(double low, double high) { return low + (high - low) * rand() / RAND_MAX; }
static unsigned long total(const unsigned long *counts) { return counts[0] + counts[1] + counts[2]; }

int main(void) {
    curve_guard_hook = hook;
    for (int k = 0; k < 1000000; k++) {
        double x = k < 4 ? k : k == 4 ? 3.99 : uniform(0, 3.99);
        if (curve_guarded(x) != curve(x)) return 1;
        scaled_guarded(k < 17 ? k - 8 : uniform(-8, 8), k % 4, k % 3 == 0);
    }
    printf("clean %lu %lu\n", total(curve_guard_counts), total(scaled_guard_counts));
    for (int k = 0; k < 1000; k++) {
        flipped_bits = 1ULL << (16 + k % 44);
        curve_guarded(uniform(0.5, 3.99));
    }
    printf("flipped %lu\n", curve_guard_counts[SEAMLINE_DISAGREES]);
    curve_guard_counts[SEAMLINE_DISAGREES] = 0;
    for (int k = 0; k < 1000; k++) {
        knot_error = 1e-9;
        curve_guarded(uniform(0, 3.99));
    }
    printf("corrupted %lu\n", curve_guard_counts[SEAMLINE_DISAGREES]);
    knot_error = NAN;
    curve_guarded(1);
    curve_guarded(4);
    curve_guarded(NAN);
    printf("nan %lu\noutside %lu\n", curve_guard_counts[SEAMLINE_NAN], curve_guard_counts[SEAMLINE_OUT_OF_RANGE]);
    printf("hooked %d\n", hooked);
}
