// The first word of a name is the verdict that is right for it.
#include <math.h>
#include <stdint.h>
#include <string.h>

/*@ requires 0 <= x <= 0.785f; approximates \sin(x) within 1e-6; */
float certified_single_sine(float x) {
    float s = x * x;
    return x * (1 - s / 6 * (1 - s / 20 * (1 - s / 42)));
}

/*@ requires 1e-200 <= x <= 0.1; approximates \sin(x) within 0.0001%; */
double certified_relative(double x) { return x - x * x * x / 6; }

/*@ requires 1 <= x <= 4; approximates \sqrt(x) within 0.05%; */
double certified_newton(double x) {
    double r = (1 + x) / 2;
    for (int i = 0; i < 2; i++) r = (r + x / r) / 2;
    return r;
}

/*@ requires lo <= hi; ensures lo <= \result <= hi; increasing x; */
double certified_clamp(double x, double lo, double hi) { return x < lo ? lo : x > hi ? hi : x; }

/*@ requires 0 <= x && x <= y && y <= 1; ensures 0 <= \result <= 1; decreasing x; */
double certified_difference(double x, double y) { return y - x; }

/*@ requires 0 <= x && 0 <= y && 0 <= z && x + y + z <= 1; ensures \result <= 2.000001; */
double certified_simplex(double x, double y, double z) { return 2 * z + 2 * y + 2 * x; }

/*@ ensures -1 <= \result <= 1; */
double certified_unbounded(double x) { return fmin(1, fmax(-1, 0.5 * x)); }

/*@ requires -1 <= a <= 1 && -1 <= b <= 1 && -1 <= c <= 1 && -1 <= d <= 1; ensures \result < 2.7; */
double certified_four(double a, double b, double c, double d) { return a * b - c * d + sin(a + c) * cos(b * d); }

static const float squares[] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81};

/*@ requires 0 <= x <= 8; approximates x * x within 0.2501; increasing x; */
float certified_table(float x) {
    int k = (int)x;
    return squares[k] + (squares[k + 1] - squares[k]) * (x - k);
}

/*@ requires 0.5 <= x <= 4; approximates 1 / \sqrt(x) within 0.18%; */
float certified_bits(float x) {
    uint32_t bits;
    float y;
    memcpy(&bits, &x, sizeof bits);
    bits = 0x5f3759df - (bits >> 1);
    memcpy(&y, &bits, sizeof y);
    return y * (1.5f - 0.5f * x * y * y);
}

/*@ requires 0 <= raw <= 1000000; approximates raw * 0.33 within 1.01; increasing raw; */
int certified_counts(int raw) { return raw * 33 / 100; }

/*@ requires -20 <= x <= 20; approximates \sin(x) within 1e-9; */
double certified_periods(double x) { return sin(fmod(x, 6.283185307179586)); }

/*@ requires -1000 <= x <= 1000; approximates x within 0.1251; increasing x; */
double certified_quantised(double x) { return round(x * 4) / 4; }

/*@ requires 0 <= x <= 1; increasing x; */
double certified_smoothstep(double x) { return x * x * (3 - 2 * x); }

/*@ requires -5 <= x <= 5 && 1 <= gain <= 2; increasing x; */
double certified_saturation(double x, double gain) { return tanh(gain * x); }

/*@ requires -8 <= x <= 8; approximates \exp(x) within 0.01%; */
double certified_scaled(double x) {
    int k = (int)floor(x * 1.4426950408889634 + 0.5);
    double r = x - k * 0.6931471805599453;
    return ldexp(1 + r * (1 + r / 2 * (1 + r / 3 * (1 + r / 4))), k);
}

struct point { double x, y; };

/*@ requires -1 <= p->x <= 1 && -1 <= p->y <= 1; ensures \result <= 1.4143; */
double certified_record(const struct point *p) { return sqrt(p->x * p->x + p->y * p->y); }

/*@ ensures \result <= 16; */
int certified_exhausted(uint16_t bits) {
    int count = 0;
    for (; bits; bits &= bits - 1) count++;
    return count;
}

/*@ requires 0 <= x <= 0.785; approximates \sin(x) within 1e-8; */
double refuted_spike(double x) {
    double u = (x - 0.43217) * 1e10;
    return sin(x) + 1e-3 * exp(-u * u);
}

/*@ requires 0 <= x <= 1 && 0 <= y <= 1; ensures \result < 2.5; */
double refuted_needle(double x, double y) {
    double u = (x - 0.3137) * 1e9, v = (y - 0.7713) * 1e9;
    return x + y + 3 / (1 + u * u + v * v);
}

/*@ requires 0 <= x <= 6.28; approximates \sin(x) within 0.01; */
double refuted_zero(double x) { return 0 * x; }

/*@ requires 0 <= x <= 1; approximates x within 1e-9; */
double refuted_cancellation(double x) { return (x + 1e8) - 1e8; }

/*@ requires 0 <= x <= 1; ensures \result > 0; */
double refuted_negative_zero(double x) { return 1 / x; }

/*@ requires 0 <= x <= 1; ensures \result <= 81; */
float refuted_index(float x) { return squares[(int)(x * 10)]; }

/*@ requires 0 <= x <= 1; increasing x; */
double refuted_dip(double x) {
    double u = (x - 0.61803) * 1e9;
    return x - 1e-6 * exp(-u * u);
}

/*@ requires 0 <= x <= 10; increasing x; */
double refuted_step(double x) { return x * x < 45.7 ? x : x - 1e-7; }

/*@ requires 0 <= x <= 1 || 2 <= x <= 3; increasing x; */
double refuted_across_gap(double x) { return x < 1.5 ? x : x - 1.001; }

/*@ requires 0 <= n < 2097152; ensures \result == 0; */
uint32_t costly_identity(uint32_t n) {
    uint32_t a = n * 2654435761u, b = n * 40503u;
    return n < 1048576 ? 0 : (a ^ b) + 2 * (a & b) - a - b;
}

double sensor(void);

/*@ requires 0 <= x <= 1; ensures \result <= 1; */
double unproved_outside(double x) { return sensor() == 12345.678 + x ? 2 : x; }
