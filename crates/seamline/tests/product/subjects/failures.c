/* The comment before each function gives its findings, as `kind level`, or `nothing`. */
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// finds overflow error
/*@ requires a + b == 100 && a - c == 20 && -1000 <= a <= 1000; */
int thin_requires(int a, int b, int c) { return b == 23 && c == 57 ? INT_MAX - 76 + a : 0; }

// finds division-by-zero error
/*@ requires a + b == 1000000 && a - b == 24690; */
int one_admitted_input(int a, int b) { return 1 / (a - 512345); }

// finds nan warning
/*@ requires (x - 3) * (x - 3) + (y + 2) * (y + 2) <= 1e-6; */
double small_disc(double x, double y) { return sqrt(3.0009 - x); }

// finds bounds error
/*@ requires 2 <= n <= 24 && \valid(a + (0 .. n - 1));
    requires \forall integer k; 0 <= k < n - 1 ==> a[k] < a[k + 1]; */
int sorted_input(const int *a, int n, int key) {
    int k = 0;
    if (n < 20) return 0;
    while (a[k] < key) k++;
    return k;
}

// finds division-by-zero error
int nested_equalities(uint32_t a, uint32_t b, uint32_t c) {
    if (a * 3 == 987654321u)
        if (b == a + 77777)
            return 100 / (c ^ b) > 0;
    return 0;
}

// finds overflow error
int negated(int x) { return x < 0 ? -x : x; }

// finds overflow error
/*@ requires b != 0; */
int quotient(int a, int b) { return a / b; }

// finds shift error
/*@ requires 0 <= bit <= 31; */
int top_bit(int bit) { return 1 << (bit + 1); }

// finds conversion error
/*@ requires -1 <= sample <= 1; */
int16_t to_pcm(float sample) { return (int16_t)(sample * 32768.0f); }

// finds nan warning
/*@ requires 0 <= x <= 100; */
double zero_over_zero(double x) { return sin(x - 41.3) / (x - 41.3); }

// finds nan warning
/*@ requires -1000 <= x <= 1000; */
double naive_logistic(double x) { return exp(x) / (1 + exp(x)); }

// finds nan error
/*@ requires -1 <= x <= 1; ensures \result >= 0; */
double forbidden_nan(double x) { return sqrt(x); }

// finds nothing
/*@ requires -1 <= x <= 1; allow nan "outside the domain"; */
double allowed_nan(double x) { return sqrt(x); }

// finds hang error
/*@ requires 0 <= n <= 255; */
int byte_counter(int n) {
    int last = 0;
    for (uint8_t i = 0; i <= n; i++) last = i;
    return last;
}

// finds hang error
/*@ requires 0 <= end <= 1e8; discontinuous; */
float stalled_clock(float end) {
    float t = 0;
    while (t < end) t += 0.5f;
    return t;
}

// finds hang warning
/*@ requires n <= 100; */
uint64_t missed_zero(uint64_t n) {
    uint64_t turns = 0;
    for (; n != 0; n -= 2) turns++;
    return turns;
}

// finds nothing
/*@ requires 0 <= n <= 2000000; */
int slow_but_sure(int n) {
    int i = 0;
    while (i < n) i++;
    return i;
}

// finds overflow error
/*@ requires 0 <= n <= 100000; */
int late_overflow(int n) {
    int sum = 0;
    for (int i = 1; i <= n; i++) sum += i;
    return sum;
}

// finds nothing
/*@ requires 0 <= n <= 50000; */
int deep_but_finite(int n) { return n == 0 ? 0 : 1 + deep_but_finite(n - 1); }

// finds stack error
/*@ requires 0 <= n <= 9; */
unsigned endless_recursion(unsigned n) { return n == 0 ? 1 : n * endless_recursion(n - 2); }

// finds bounds error
/*@ requires 1 <= n <= 100; */
int heap_overrun(int n) {
    int *cells = calloc(n, sizeof *cells);
    int last = cells[n == 83 ? n : n - 1];
    free(cells);
    return last;
}

// finds bounds warning
int guessed_extent(const int *pair) { return pair[0] < pair[1]; }

// finds bounds error
/*@ requires 0 <= k <= 2; */
int string_overrun(int k) {
    static const char *const names[] = {"off", "idle", "running"};
    char label[7];
    strcpy(label, names[k]);
    return label[0];
}

// finds contract error
/*@ requires 0 <= x <= 1; approximates \exp(x) within 0.00946895; */
double thin_margin(double x) { return 1.008 + 0.8547 * x + 0.8468 * x * x; }

// finds contract error
/*@ requires 0 <= a <= 10 && 0 <= b <= 10 && 0 <= c <= 10; ensures \result >= 0; */
double narrow_valley(double a, double b, double c) {
    return (a - 3.3) * (a - 3.3) + (b - 2 * a) * (b - 2 * a) + (c - b + 1) * (c - b + 1) - 0.002;
}

// finds contract error
/*@ requires 0 <= duty <= 100000; */
int failed_assertion(int duty) {
    int ticks = duty * 7 / 3;
    //@ assert ticks != 70007;
    return ticks;
}

// finds memory error
int wild_write(unsigned long address) { return *(int *)address = 1; }

// finds panic error
int aborts(long code) {
    switch (code) {
    case 1: return 5;
    case 0x123456789a: abort();
    default: return 0;
    }
}

// finds nothing
/*@ requires 0 <= lo <= hi; ensures lo <= \result <= hi; */
int safe_midpoint(int lo, int hi) { return lo + (hi - lo) / 2; }

// finds division-by-zero error
/*@ requires \valid_read(line + (0 .. 15)); */
int keyword(const int *line) {
    static const char word[] = "SET MODE";
    for (int k = 0; word[k]; k++)
        if (line[k] != word[k]) return 0;
    return 1 / (line[0] - 'S');
}
