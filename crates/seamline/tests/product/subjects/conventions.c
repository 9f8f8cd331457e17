/* Habits of numerical libraries that are no faults, each beside its nearest kin that is one. */
#include <math.h>

typedef struct { double val, err; } answer;
typedef struct { double integral, error; } controller;

// finds nothing
/*@ requires 0 <= x <= 2; */
answer estimated(double x) { return (answer){x, x < 1 ? 1e-16 : 1e-9}; }

// finds jump
/*@ requires 0 <= x <= 2; */
answer estimated_and_wrong(double x) { return x < 1 ? (answer){x, 1e-16} : (answer){x + 1e-6, 1e-9}; }

// finds jump
/*@ requires 0 <= x <= 2; continuous; */
answer held_to_its_estimate(double x) { return (answer){x, x < 1 ? 1e-16 : 1e-9}; }

// finds jump
/*@ requires 0 <= x <= 2; */
controller dead_band(double x) { return (controller){x, x < 1 ? 0 : x}; }

// finds nothing
/*@ requires 0 <= x <= 2; */
int clears(double x, double *out) { *out = x < 1 ? 0 : x; return x < 1 ? -1 : 0; }

// finds nothing
/*@ requires 0 <= x <= 2; */
int leaves_alone(double x, double *out) {
    if (x < 1) return -1;
    *out = x;
    *out += 1;
    return 0;
}

// finds jump
/*@ requires 0 <= x <= 2; */
int succeeds_with_zero(double x, double *out) { *out = x < 1 ? 0 : x; return x < 1 ? 0 : 1; }

// finds nothing
int refuses(double x, double *out) { *out = x < 0 ? NAN : sqrt(x); return x < 0; }

// finds nan
int refuses_in_silence(double x, double *out) { *out = x < 0 ? NAN : sqrt(x); return 0; }

// finds nan
int counts(double x, double *out) { *out = sqrt(x); return 1; }

// finds bounds
void splits(int x, int *parts) {
    if (x < 0) parts[1] = 0;
    else parts[2] = 0;
}
