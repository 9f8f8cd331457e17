// Above each function: its verdict under `check`, then the kinds that must stay unproved, or those that must be found.
#include <math.h>

// verdict: proved
int sign(int n) { return n > 0 ? 1 : n < 0 ? -1 : 0; }

// verdict: proved
//@ requires -2 <= x <= 2; approximates \abs(x) within 0.0501;
double rounded_abs(double x) {
    if (x > 0.1) return x;
    if (x < -0.1) return -x;
    return 0.05 + 5 * x * x;
}

// Only a NaN fails the conversion.
// verdict: proved
int percent(double x) {
    if (x < 0) return 0;
    if (x > 100) return 100;
    return (int)x;
}

// Only an infinity or a NaN reaches the loop and the division.
// verdict: partly-proved hang
int special(double x) {
    volatile int zero = 0;
    while (x != x) zero = 0;
    return x > 1.7976931348623157e308 ? 1 / zero : 0;
}

// verdict: partly-proved hang
//@ requires 1 <= n <= 1000;
unsigned collatz(unsigned n) {
    while (n > 1) n = n % 2 ? 3 * n + 1 : n / 2;
    return n;
}

// verdict: partly-proved hang stack
//@ requires n <= 20;
unsigned triangle(unsigned n) { return n ? n + triangle(n - 1) : 0; }

// verdict: partly-proved
//@ requires \valid(a) && \valid(b);
void swap(int *a, int *b) { int kept = *a; *a = *b; *b = kept; }

// verdict: tested bounds
int second(const int *a, int n) { return n > 1 ? a[1] : 0; }

// verdict: tested contract
//@ ensures \result >= 0; exits \false;
int bit(int n) { return n & 1; }

// verdict: warning jump
//@ requires 0 <= x <= 2;
double step(double x) { return x > 1 ? x + 1 : x; }

// verdict: warning nan
//@ requires -1 <= x <= 1;
double root(double x) { return sqrt(x); }

// verdict: error hang
unsigned spin(unsigned n) {
    while (n != 0 && n % 16 == 7) n |= 1;
    return n;
}

// verdict: error overflow
int twice(int n) { return 2 * n; }

// verdict: error contract
//@ requires 0 <= a <= 10 && 0 <= b <= 10; ensures \result >= 0;
double bowl(double a, double b) { return (a - 3.3) * (a - 3.3) + (b - 2 * a) * (b - 2 * a) - 0.002; }
