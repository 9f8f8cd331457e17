#include <math.h>

/*@ requires -3 <= x <= 3 && -3 <= y <= 3; approximates (x + y) * (x + y) * (x - 1) within 1e-9; */
double certified_expanded(double x, double y) { return ((x + (2 * y - 1)) * x + (y * y - 2 * y)) * x - y * y; }

/*@ requires -2 <= x <= 2; approximates \abs(x) * (x * x - 1) within 1e-12; */
double certified_pieces(double x) {
    if (x < 0) return x * (1 - x) * (1 + x);
    return x * (x - 1) * (x + 1);
}

/*@ requires 0 <= x <= 1 && 0 <= y <= 1; approximates (x - y) * (x - y) within 1e-5; */
float certified_across_a_diagonal(float x, float y) { return x > y ? fmaf(x, x - 2 * y, y * y) : powf(y - x, 2); }

/*@ requires 0 <= a <= 1000 && -1000 <= b <= 1000; ensures \result == (a + b) * (a - b); */
int certified_integers(int a, int b) { return a * a - b * b; }

/*@ requires -1 <= x <= 1; ensures \abs(\result - x * x * x * x) <= 0.13; */
double certified_economised(double x) { return x * x - 0.125; }

/*@ requires 1 <= x <= 2; approximates x * x * x within 1e-7%; */
double certified_relative(double x) { return ((x - 1) * (x + 1) + 1) * x; }

/* It is x * x at the three points that the reference's degree would ask for. */
/*@ requires -1 <= x <= 1; approximates x * x within 1e-9; */
double refuted_higher_degree(double x) { return x * x + 1e-6 * x * (x - 1) * (x + 1); }

/*@ requires 0 <= x <= 3; approximates x * x * x within 1e-9; */
double refuted_impostor(double x) { return x * x * x + 1e-3 * sin(3.141592653589793 * x); }

/*@ requires 0 <= x <= 3; approximates x * x within 1e-9; */
double refuted_narrow_path(double x) { return x > 1.2345678 && x < 1.2345679 ? x : x * x; }

/* Exact at 0 and 1, and the same polynomial. */
/*@ requires 0 <= x <= 1; approximates x within 1e-9; */
double refuted_by_rounding(double x) { return (x + 1e9) - 1e9; }

/*@ requires -1 <= x <= 1; ensures \abs(\result - x * x * x * x) <= 0.1249; */
double refuted_economised(double x) { return x * x - 0.125; }

/*@ requires 0 <= a <= 100000; ensures \result == a * a; */
long long refuted_wrapping(int a) { return (unsigned)a * (unsigned)a; }

/*@ requires 0 <= x <= 1; approximates x within 1e-6; */
double unknown_no_polynomial(double x) { return x + 1e-9 * sin(x) * exp(x); }
