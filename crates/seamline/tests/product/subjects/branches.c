/* The comment before each function says how many of its outcomes can never be taken. */
#include <math.h>
#include <stdint.h>
#include <string.h>

// dead 0
/*@ requires 1 <= a <= 2000000000 && 1 <= b <= 2000000000; */
int rare_exit(int a, int b) {
    int turns = 0;
    while (a != b && turns < 40) {
        if (a < b) b -= a;
        else a -= b;
        turns++;
    }
    if (turns == 5 && a == 700001) return -1;
    return turns;
}

// dead 0
int special_floats(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    if (x != x) return 1;
    if (bits == 0x8000000000000000u) return 2;
    if (x > 1.7976931348623157e308) return 3;
    if (bits >> 32 == 0x40091234 && (uint32_t)bits == 0) return 4;
    return 0;
}

// dead 0
/*@ requires -100 <= x <= 100 && -100 <= y <= 100; */
int float_equality(double x, double y) {
    if (exp(x) + y == 7.25 && x > 1) return 1;
    return 0;
}

// dead 0
int value_of_a_conjunction(int a, int b) { return a > 5 && b == a + 1234; }

// dead 0
int arms(int code) {
    switch (code) {
    case 1: return 10;
    case 77777: return 20;
    default: return 0;
    }
}

// dead 1
int cycle(int a, int b, int c) {
    if (a < b && b < c) {
        if (c < a) return 1;
        return 2;
    }
    return 0;
}

// dead 1
int absorbed(double x) {
    if (x > -1 && x < 1) {
        if (1e300 + x > 1) return 1;
        return 2;
    }
    return 0;
}

// dead 1
/*@ requires 0 <= n <= 9; */
int excluded(int n) {
    if (n > 9) return 1;
    return 0;
}
