#include <math.h>
#include <stdint.h>
#include <string.h>

static double clamp(double x, double low, double high) { return x < low ? low : x > high ? high : x; }

static double dead_band(double x) {
    if (x > 0.1) return x - 0.1;
    if (x < -0.1) return x + 0.1;
    return 0;
}

static const double levels[] = {0, 0.1, 0.3, 0.35, 0.6, 0.7, 0.85, 0.9, 1};

static double look_up(double x) {
    double place = clamp(x, 0, 1) * 8;
    int cell = (int)place;
    if (cell > 7) cell = 7;
    return levels[cell] + (levels[cell + 1] - levels[cell]) * (place - cell);
}

// certified
double unbounded(double x) { return dead_band(clamp(1e12 * (x - 0.3), -5, 5)) + fmax(0.01 * x, fabs(x) / 4); }

// certified
/*@ requires low <= high; */
double limiter(double x, double low, double high) { return clamp(x, low, high); }

// certified
double nested_median(double a, double b, double c) {
    if (a < b) return b < c ? b : a < c ? c : a;
    return a < c ? a : b < c ? c : b;
}

// certified
/*@ requires -9 <= x <= 9 && -9 <= y <= 9; */
double chained(double x, double y) {
    for (int i = 0; i < 20; i++) x = dead_band(clamp(1.1 * x + y / 9, -3, 3));
    return x;
}

// certified
/*@ requires -1 <= x <= 2; */
double chained_tables(double x) {
    for (int i = 0; i < 20; i++) x = look_up(x);
    return x;
}

// certified
/*@ requires -9 <= x <= 9 && 0.1 <= delta <= 2; */
double huber(double x, double delta) { return fabs(x) <= delta ? 0.5 * x * x : delta * (fabs(x) - 0.5 * delta); }

// certified
/*@ requires -5 <= x <= 5 && -5 <= y <= 5; */
double bowl(double x, double y) {
    double r = sqrt(x * x + y * y);
    return r < 2 ? x * x + y * y : 4 * r - 4;
}

// certified
/*@ requires -5 <= x <= 5 && -5 <= y <= 5 && 1 <= limit <= 2; */
double shortened(double x, double y, double limit) {
    double length = sqrt(x * x + y * y);
    return length > limit ? x * limit / length : x;
}

// certified
/*@ requires -4 <= x <= 4; */
double signed_square(double x) {
    double sign = x < 0 ? -1 : 1;
    return sign * x * x + copysign(sqrt(fabs(x)), x);
}

// certified
/*@ requires -100 <= x <= 100; */
double reduced(double x) { return sin(x - 6.283185307179586 * round(x / 6.283185307179586)); }

// certified
/*@ requires 0 <= x <= 50; */
double triangle(double x) { return fabs(fmod(x, 2) - 1); }

// certified
/*@ requires -3 <= x <= 7; */
double sinc(double x) {
    double t = x - 1.25;
    return t == 0 ? 1 : sin(t) / t;
}

// certified
/*@ requires 0 <= mode <= 3 && -2 <= x <= 2; */
float by_mode(int mode, float x) {
    switch (mode) {
    case 0: return x;
    case 1: return x > 0 ? x : 0.1f * x;
    default: return mode + x * x;
    }
}

// certified
/*@ requires 0.5 <= x <= 2; continuous within 1.01e-4; */
double series(double x) {
    double sum = 1, term = x;
    for (int k = 2; term >= 1e-4; k++) {
        sum += term;
        term *= x / k;
    }
    return sum;
}

// refuted
/*@ requires 0.5 <= x <= 2; continuous within 0.99e-4; */
double strict_series(double x) { return series(x); }

// certified
/*@ requires 1 <= x <= 9; continuous within 1e-6; */
double newton(double x) {
    double r = x;
    while (fabs(r * r - x) > 1e-6) r = (r + x / r) / 2;
    return r;
}

// certified
/*@ requires 0 <= x <= 1; continuous within 1e-6; */
double high_word(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (uint32_t)(bits >> 32) < 0x3f847ae1 ? x - x * x / 2 : log1p(x);
}

// certified
/*@ requires 0 <= x <= 9; continuous; discontinuous when 2.7 < x < 2.8; */
double waived(double x) { return x > 2.71 ? x : 0; }

// refuted
/*@ requires 0 <= x <= 9; continuous; discontinuous when 2.8 < x < 2.9; */
double waived_elsewhere(double x) { return x > 2.71 ? x : 0; }

// certified
/*@ requires 0 <= raw <= 1000000; continuous; */
int counts(int raw) { return raw < 700000 ? raw / 4 : 175000 + (raw - 700000) / 8; }

// certified
/*@ continuous; */
int16_t saturating_sum(int16_t a, int16_t b) {
    int sum = a + b;
    return sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum;
}

// certified
/*@ requires 0 <= volts <= 3.3; continuous; */
int converter(double volts) { return (int)(volts / 3.3 * 4095 + 0.5); }

// certified
double leaky(double x) { return x > 0 ? 2 * x : x / 10; }

// certified
/*@ requires -3 <= x <= 3 && -3 <= y <= 3; */
double tenth(double x, double y) { return x > y ? 0.1 * (x + 1) : (y + 1) / 10; }

// certified
/*@ requires -3 <= x <= 3; */
double scaled_exp(double x) {
    double k = floor(x / 0.6931471805599453 + 0.5);
    return ldexp(exp(x - k * 0.6931471805599453), (int)k);
}

// certified
/*@ requires -1 <= x <= 1; */
double sinc_at_zero(double x) { return x == 0 ? 1 : sin(x) / x; }

// refuted
/*@ requires -1 <= x <= 1; */
double hole_at_zero(double x) { return x == 0 ? 0.999999999 : sin(x) / x; }

// unknown
double cut_off(double x) { return x > 3 ? INFINITY : x; }

// refuted
/*@ requires 0 <= x <= 1e12; */
double far_from_the_step(double x) { return x < 1 ? x : x + 1e-9; }

// refuted
/*@ requires 0 <= x <= 2; */
double after_a_ramp(double x) { return clamp(1e30 * (x - 0.3), -1, 1) > 0.5 ? 1 : 0; }

// unknown
double overflowing(double x) { return x / sqrt(1 + x * x); }

// refuted
/*@ continuous; */
uint8_t wrapping(uint8_t a) { return a + 7; }

// refuted
/*@ requires 0 <= x <= 1 && 0 <= y <= 1; */
double small_step(double x, double y) { return 1 + 1e-3 * x + (x + y * y > 0.77 ? 1e-9 : 0); }

// refuted
/*@ requires -1 <= x <= 1; */
double twice_tested(double x) { return x > 0 && 2 * x > 0 ? x + 1 : x; }

// refuted
/*@ requires 0 <= x <= 1; continuous within 1; */
double twice_tolerated(double x) { return (x > 0.5 ? 0.6 : 0) + (2 * x > 1 ? 0.6 : 0); }

// refuted
/*@ requires -10 <= x <= 10; */
double stairs(double x) { return floor(x * 4) / 4; }

// unknown
/*@ requires 1 <= x <= 2; */
double pole(double x) {
    double d = x * x - 2;
    return 1 / (d * d);
}

// unknown
/*@ requires 1 <= x <= 2; */
double tangent(double x) { return tan(x); }

// refuted
/*@ requires -4 <= x <= 4; */
double absorbed(double x) { return x + 1e16 > 1e16 ? x : 0; }

// refuted
/*@ requires -4 <= x <= 4; */
double absorbed_window(double x) { return x + 1e16 == 1e16 ? 0 : x; }

// refuted
/*@ requires -1 <= x <= 1; */
float underflowed(float x) { return x * 1e-30f * 1e-14f > 0 ? x : 0; }

// refuted
/*@ requires 0 <= x <= 2e8; */
double narrowed(double x) { return (float)x > 1e8f ? x - 1e8 : 0; }

// certified
/*@ requires -2 <= x <= 2 && -2 <= y <= 2; */
double rim(double x, double y) { return x * x + y * y > 1 ? x * x + y * y - 1 : 0; }

// certified
/*@ requires -50 <= x <= 50; */
double above_freezing(double x) { return x + 273.15 > 273.15 ? x : 0; }
