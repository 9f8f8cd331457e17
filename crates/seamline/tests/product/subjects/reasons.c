/* A comment after `why` names a point on its line, and all the reasons that it has under `plus-one`. */
#include <stdlib.h>

/*@ requires 0 <= n <= 9; */
int halved(int n) {
    return 2 * n / 2; // why `2 * n` nullified
}

/*@ requires 0 <= n <= 9; */
int exact(int n) {
    return n + 3; // why `n`
}

/*@ requires 2 <= n <= 9; */
double root(int n) {
    double x = n + 5; // why `5` fixed-point natural-randomization
    for (int turn = 0; turn < 20; turn++)
        x = (x + 16.0 / x) / 2.0;
    return (float)x;
}

/*@ requires 2 <= n <= 9; */
unsigned drained(unsigned n) {
    unsigned cells[200];
    unsigned *level = cells + n;
    *level = 255 + 256 * n; // why `255` fixed-point natural-randomization
    for (int turn = 0; turn < 20; turn++)
        *level >>= 1;
    return *level;
}

/* The sum is off in every turn, and only the division hides it. */
/*@ requires 2 <= n <= 9; */
int never_converges(int n) {
    int sum = 0; // why `0` unexplained
    for (int k = 0; k < n; k++)
        sum += 10 * k;
    return sum / 10;
}

/* The counter ends at its bound either way, which is no convergence; and the path is shorter. */
/*@ requires 2 <= n <= 9; */
int skips_a_turn(int n) {
    int sum = 0;
    for (int k = 0; k < n; k++) // why `0` alternative-execution
        sum += k;
    return sum;
}

/*@ requires 0 <= n <= 9; */
int idles(int n) {
    int sum = 0;
    for (int k = 0, end = 2 * n + 20; k < end; k++) // why `20` alternative-execution extra-resources
        sum += k < 20 ? k : 0;
    return sum;
}

/*@ requires 1 <= n <= 9; */
int buffered(int n) {
    char *buffer = malloc(n); // why `n` extra-resources
    if (!buffer) return -1;
    buffer[n - 1] = 7;
    int last = buffer[n - 1];
    free(buffer);
    return last;
}

/*@ requires 0 <= n <= 9; ensures n <= \result <= n + 2; */
int roughly(int n) {
    return n + 1; // why `1` relaxed-problem
}

/*@ requires 0 <= n <= 9; ensures \result % 2 == 0; */
unsigned any_even(unsigned n) {
    unsigned seed = 12345; // why `12345` relaxed-problem natural-randomization
    return 2 * (seed * 69069u + n);
}

/* Studied on even numbers only, this is overfit. */
/*@ requires 0 <= n <= 9; */
int half(int n) {
    return n / 2; // why `n` nullified
}

/*@ requires 0 <= n <= 9; */
int either_way(int n) {
    return n > 4 ? n + n : 2 * n;
}

/*@ requires 0 <= n <= 9; */
int shortcut(int n) {
    return n == 0 ? 0 : 2 * n;
}

/*@ requires 0 <= n <= 9; */
int overwritten(int n) {
    int cells[200] = {0};
    cells[n] = 4; // why `4` nullified natural-randomization
    cells[n] = 5;
    cells[n + 1] = 6; // why `6` natural-randomization
    return cells[n];
}
