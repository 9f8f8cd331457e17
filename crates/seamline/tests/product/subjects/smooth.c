/* No function here jumps, though each has boundaries, steep slopes, cusps or rounding noise. */
#include <math.h>

/*@ requires -1 <= x <= 1; */
double cancellation(double x) {
    if (fabs(x) < 0.002) return 1 + x / 3 * (1 + x / 4 * (1 + x / 5 * (1 + x / 6)));
    return 2 * (exp(x) - 1 - x) / (x * x);
}

/*@ requires -1 <= x <= 1; */
double versine_ratio(double x) { return fabs(x) < 1e-4 ? 0.5 - x * x / 24 : (1 - cos(x)) / (x * x); }

/*@ requires -1 <= x <= 1; */
double sharp_cusp(double x) { return x < 0 ? 0 : pow(x, 0.1); }

/*@ requires -1 <= x <= 1; */
double root_at_zero(double x) { return x < 0 ? -sin(x + M_PI) : x; }

/*@ requires 0 <= x <= 2; */
double rounded_threshold(double x) { return x + 1e9 > 1e9 + 1 ? 1 : x; }

double clamp(double x, double lo, double hi) { return fmin(x < lo ? lo : x, hi); }

double headroom(double x, double used, double limit) { return x + used > limit ? limit - used : x; }

/*@ requires step >= 0; */
double rate_limit(double target, double last, double step) {
    double change = target - last;
    if (change > step) return last + step;
    if (change < -step) return last - step;
    return target;
}

/*@ requires step >= 0; */
float rate_limit_float(float target, float last, float step) {
    float change = target - last;
    if (change > step) return last + step;
    if (change < -step) return last - step;
    return target;
}

double stable_hypot(double x, double y) {
    double a = fabs(x), b = fabs(y);
    if (a < b) { double t = a; a = b; b = t; }
    return a == 0 ? 0 : a * sqrt(1 + (b / a) * (b / a));
}

double lerp(double a, double b, double t) { return t < 0.5 ? a + (b - a) * t : b - (b - a) * (1 - t); }

float lerp_float(float a, float b, float t) { return t < 0.5f ? a + (b - a) * t : b - (b - a) * (1 - t); }

double sinc(double x) { return x == 0 ? 1 : sin(x) / x; }

double logistic(double x) { return x >= 0 ? 1 / (1 + exp(-x)) : exp(x) / (1 + exp(x)); }

double log_sum(double a, double b) { return a > b ? a + log1p(exp(b - a)) : b + log1p(exp(a - b)); }

double triangle_wave(double x) { return fabs(x - 2 * floor(x / 2 + 0.5)); }

/*@ requires -1e6 <= x <= 1e6; */
double reduced_sine(double x) { return sin(x - 2 * M_PI * round(x / (2 * M_PI))); }

/*@ requires 0 <= x <= 3; */
double pole(double x) { return x == 1 ? 0 : 1 / (x - 1); }

/*@ requires 0 <= x <= 3; */
double tangent(double x) { return sin(x) / cos(x); }

/*@ requires 0.001 <= x <= 1000; */
double newton_root(double x) {
    double r = 1;
    while (fabs(r * r - x) > 1e-14 * x) r = (r + x / r) / 2;
    return r;
}

/*@ requires 0 <= x < 1; */
float sine_table(float x) {
    float table[65];
    for (int k = 0; k <= 64; k++) table[k] = sinf(k * 6.2831853f / 64);
    int cell = (int)(x * 64);
    return table[cell] + (x * 64 - cell) * (table[cell + 1] - table[cell]);
}

/*@ requires 0 <= x <= 1; */
double single_precision_inside(double x) { return x < 0.3 ? (float)x * (float)x : (float)(x * x); }

/*@ requires -10 <= x <= 10 && 0.1 <= delta <= 5; */
float huber(float x, float delta) { return fabsf(x) <= delta ? 0.5f * x * x : delta * (fabsf(x) - 0.5f * delta); }

/*@ requires \valid(a + (0 .. 5)); */
void sort(double *a) {
    for (int i = 1; i < 6; i++)
        for (int j = i; j > 0 && a[j] < a[j - 1]; j--) { double t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; }
}

/*@ requires 0 <= x <= 1; continuous within 0.011; */
double tolerated(double x) { return x < 0.5 ? x : x + 0.01; }

/*@ requires 1 <= x <= 2; continuous within 1%; */
double tolerated_share(double x) { return x < 1.5 ? x : x * 1.009; }

/*@ requires 0 <= x <= 4; discontinuous when x > 0.5; */
double intended(double x) { return floor(x); }

/*@ requires 0 <= x <= 4; allow jump "a quantiser"; */
double allowed(double x) { return floor(x); }

/*@ requires -100000 <= raw <= 100000; continuous; */
int gentle(int raw) { return raw < 0 ? raw / 2 : raw > 5000 ? 5000 : raw; }

int unexamined(int raw) { return raw > 10 ? 1000 : 0; }

/* The path changes at each pole, so no neighbour on the same path shows how steep it is. */
/*@ requires 0 <= x <= 1e9; */
double poles_between_paths(double x) {
    double y = tan(x);
    return fabs(y) > 1e6 && y > 0 ? -(-y) : y;
}

int checked_root(double x, double *root) {
    if (x < 0) return -1;
    *root = 1 + sqrt(x);
    return 0;
}

/* In the next three the output is small, and one rounding of a large value on the way makes the gap. */
/*@ requires -100 <= x <= 100 && -100 <= lo <= hi <= 100; */
float centred_clamp(float x, float lo, float hi) {
    float middle = (lo + hi) / 2, half = (hi - lo) / 2;
    if (fabsf(x - middle) <= half) return x;
    return x > middle ? hi : lo;
}

/*@ requires -2 <= x <= 2; */
float blackman(float x) { return x < 0 || x > 1 ? 0 : 0.42f - 0.5f * cosf(6.2831853f * x) + 0.08f * cosf(12.566371f * x); }

/*@ requires 0 <= x <= 100; */
double float_table(double x) {
    static const float table[] = {0, 0.1f, 0.7f, 3.3f, 10.9f, 10.9f};
    int cell = x / 25;
    return table[cell] + (table[cell + 1] - table[cell]) * (x / 25 - cell);
}

double float_literal(double x) { return x < 10 ? x * 0.1f : 1 + (x - 10) * 0.2f; }

/* In these two the whole ramp fits in one step of the input. */
/*@ requires 0 <= x <= 1; */
double steeper_than_a_step(double x) {
    double y = 1e20 * (x - 0.3);
    return y < -1 ? -1 : y > 1 ? 1 : y;
}

/*@ requires -10 <= sum <= 10 && 0 <= gain <= 10 && -10 <= error <= 10 && 0 <= limit <= 10; */
float clamped_sum(float sum, float gain, float error, float limit) {
    float next = sum + gain * error;
    return next > limit ? limit : next < -limit ? -limit : next;
}

/* It goes from 1e-26 to 1 to 1e52 in two steps. */
/*@ requires 0.5 <= x <= 2; */
float huge_power(float x) { return x == 1 ? 1 : powf(x, 1e9f); }

/*@ requires 0.5 <= x <= 2; */
float large_power(float x) { return x == 1 ? 1 : x < 1.0000002f ? powf(x, 5e8f) : expf(5e8f * logf(x)); }
