// Each comment names the finest domain that the proof needs, or the kind of check that must be violated.

// proved intervals
/*@ requires -100 <= x <= 100; ensures 0 <= \result <= 10000; */
int square(int x) { return x < 0 ? -x * -x : x * x; }

// proved octagons
/*@ requires 0 <= n <= 1000000; requires \valid(a + (0 .. n - 1)); */
void reverse(char *a, int n) {
    for (int i = 0, j = n - 1; i < j; i++, j--) {
        char kept = a[i];
        a[i] = a[j];
        a[j] = kept;
    }
}

// proved octagons
/*@ requires low <= high && x == x; ensures low <= \result <= high; */
float clamp(float x, float low, float high) { return x > high ? high : x < low ? low : x; }

// proved polyhedra
/*@ requires 0 <= n <= 100000; ensures \result == 7 * n; */
int weeks(int n) {
    int days = 0;
    for (int i = 0; i < n; i++) days += 7;
    return days;
}

// proved filters
/*@ requires 0 <= n <= 100000000; requires \valid(in + (0 .. n - 1));
    requires \forall integer k; 0 <= k < n ==> -1 <= in[k] <= 1;
    ensures -50 <= \result <= 50; */
float resonator(const float *in, int n) {
    float s1 = 0, s2 = 0, y = 0;
    for (int k = 0; k < n; k++) {
        y = in[k] + s1;
        s1 = 1.2f * y + s2;
        s2 = -0.6f * y;
    }
    return y;
}

// violated contract
/*@ requires 0 <= x <= 1e9; ensures \result > x; */
float next(float x) { return x + 1; }

// violated contract
/*@ ensures 0 <= \result <= 1; */
double saturate(double x) { return x < 0 ? 0 : x > 1 ? 1 : x; }

// violated bounds
/*@ requires 0 <= i <= 64; */
int past_the_end(int i) {
    static const int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    return table[i / 8];
}

// violated contract
/*@ requires -1 <= x <= 1; ensures \result >= 0; */
double root(double x) { return __builtin_sqrt(x); }
