#include <math.h>

// reverses no
/*@ requires 0 <= x; increasing x; */
double saturation(double x) { return x / (1 + x); }

// reverses no
/*@ requires -3 <= x <= 3; increasing x; */
double triple_root(double x) { return ((x - 3) * x + 3) * x - 1; }

// reverses no
/*@ requires 0 <= x <= 2; increasing x; */
float remainder_of_exp(float x) { return expf(x) - 1 - x; }

// reverses no
/*@ requires 0 <= x <= 1e12; decreasing x; */
double cancelling(double x) { return sqrt(x * x + 1) - x; }

// reverses no
/*@ requires 0 <= x <= 1; increasing x; */
int quantised(float x) { return (int)(255 * x * x * (3 - 2 * x)); }

// reverses no
/*@ requires 0.1 <= top <= 9 && 0.1 <= bottom <= 9; increasing top; decreasing bottom; */
double share(double top, double bottom) { return top / (top + bottom); }

// reverses no
/*@ decreasing raw; */
int inverted(unsigned short raw) { return 1000 - raw / 66; }

// reverses yes
/*@ requires 0 <= x <= 2; increasing x; */
double past_the_top(double x) { return sin(x); }

// reverses yes
/*@ requires 0 <= x <= 100; increasing x; */
double small_step(double x) { return x * 0.37 < 11.3 ? 3 * x : 3 * x - 1e-7; }

// reverses yes
/*@ requires 0 <= x <= 1; increasing x; */
double window(double x) { return fabs(x - 0.61803) < 1e-11 ? 0.5 : x; }

// reverses yes
/*@ requires -10 <= x <= 10; increasing x; */
double shallow_dip(double x) { return (x - 1.2345) * ((x - 1.2345) * (x - 1.2345) - 1e-9); }

// reverses yes
/*@ requires 0 <= x <= 9 && 0 <= a <= 9 && 0 <= b <= 9; decreasing x; */
double pocket(double x, double a, double b) { return x * (1e-4 - (a - 3.3) * (a - 3.3) - (b - 7.1) * (b - 7.1)); }

// reverses yes
/*@ requires 0 <= raw < 4096; increasing raw; */
int carry(int raw) { return raw / 7 - (raw ^ 2741 ? 0 : 1); }

// reverses yes
/*@ increasing x; */
double overflowing(double x) { return x / sqrt(1 + x * x); }
