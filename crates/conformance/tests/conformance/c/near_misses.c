/* Each function breaks its contract, in a way that a careless bound would pass. */
#include <math.h>

/*@ requires 0 <= x <= 1; ensures \result < 1; */
double reaches_the_end(double x) { return x * x; }

/*@ requires 0 <= x < 1; ensures \result < 2; */
double rounds_up_to_the_limit(double x) { return x + 1; }

/*@ requires 0 < x <= 1; ensures \result > 0; */
float underflows(float x) { return x * x; }

/*@ requires -1 <= x <= 1; ensures \result >= 0; */
double negative_zero(double x) { return x < 0 ? 1 : copysign(1, x); }

/*@ requires 0 <= x <= 1; ensures \result > 0; */
double pole_at_negative_zero(double x) { return 1 / x; }

/*@ requires 0.1 <= x <= 1; approximates 1 within 1e-9; */
double hole(double x) { return (x - 0.7310585) / (x - 0.7310585); }

/*@ requires 1 <= x <= 1e200; approximates x within 1%; */
double overflows_inside(double x) { return sqrt(x * x); }

/*@ requires 0 <= x <= 1; approximates \exp(x) - 1 within 1e-6%; */
double loses_relative_accuracy(double x) { return x < 1e-12 ? x : exp(x) - 1; }

/*@ requires 0 <= x <= 1 && 0 <= y <= 1; ensures \result >= 0; */
double expanded_square(double x, double y) { return x * x - 2 * x * y + y * y; }

/*@ requires 0 <= x <= 1; approximates x within 1e-9; */
double passes_through_float(double x) { return (float)x; }

/*@ requires 0 <= x <= 1; ensures \result >= 0; */
double reads_past_the_table(double x) {
    static const double table[4] = {0, 1, 2, 3};
    return table[(int)(x * 4)];
}

/*@ requires 0 <= x <= 1; ensures \result < 2; */
double late_iteration(double x) {
    int count = 0;
    for (; x > 1e-300; x *= 0.9) count++;
    return count > 6550 ? 2 : x;
}

/*@ requires 0 <= x <= 1; ensures \forall real t; t < \result; */
double unreadable_clause(double x) { return x; }

/*@ requires 0 <= x <= 1; increasing x; */
double sinks_slowly(double x) { return 1 - 1e-10 * x; }

/*@ requires 0 <= x <= 1; increasing x; */
double sinks_by_tiny_steps(double x) { return 1 - 1e-15 * floor(x * 1e6); }

/*@ requires 0 <= x <= 3 && (x < 1 || x > 2); increasing x; */
double falls_across_a_gap(double x) { return x < 1.5 ? x : x - 1.001; }

/*@ requires 0 <= x <= 600; increasing x; */
double dips_while_small(double x) { return exp(x) - 1.001 * x; }

/*@ requires 0 <= x <= 1 && 0 <= y <= 1; decreasing y; */
double rises_in_a_corner(double x, double y) { return y * (x - 0.999999); }

/*@ requires -1 <= x <= 1; decreasing x; */
double crosses_a_pole(double x) { return 1 / (x - 0.3); }

/*@ increasing x; */
unsigned wraps(unsigned x) { return x + 1; }

/*@ requires 0 <= x <= 1; continuous; */
double jumps_at_a_table_knot(double x) {
    static const double base[4] = {0, 1, 2.000001, 3.000001};
    int k = (int)(x * 3);
    return base[k] + (x * 3 - k);
}

/*@ requires -1 <= x <= 1 && -1 <= y <= 1; continuous; */
double branch_cut(double x, double y) { return atan2(y, x); }

/*@ requires 0 <= x <= 1; continuous; */
double wraps_around(double x) { return fmod(x, 0.999); }

/*@ requires 0 <= x <= 1 && 0 <= y <= 1; continuous; */
double seam_opens(double x, double y) { return x < y ? x : y + 1e-3 * fmax(0, y - 0.9999); }

/*@ requires 0 <= x <= 1; continuous within 0.01; */
double two_steps_at_once(double x) { return (x > 0.3 ? 0.006 : 0) + (2 * x > 0.6 ? 0.006 : 0); }

/*@ requires 0 <= x <= 1; continuous; discontinuous when x < 0.5; */
double jumps_where_it_may_not(double x) { return floor(x * 2.5); }

/*@ requires 0 <= x <= 1; continuous; */
double jumps_in_memory(double x, double out[2]) {
    out[0] = x;
    out[1] = x > 0.3;
    return x;
}

/*@ requires 0 <= x <= 1; continuous; */
double takes_a_sign(double x) { return copysign(1e-3, x - 0.3); }
