/* What `certify` is measured against: the contract of `float_sine`, checked at every float from 0 to pi/4. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "../subjects/certify.c"

int main(void) {
    const float last = 0.78539819f;
    uint32_t last_bits;
    memcpy(&last_bits, &last, sizeof last);
    double largest = 0;
    for (uint32_t bits = 0; bits <= last_bits; bits++) {
        float x;
        memcpy(&x, &bits, sizeof x);
        double error = fabs(float_sine(x) - sin(x));
        if (!(error <= largest)) largest = error;
    }
    printf("%lu inputs, largest error %.3g", last_bits + 1ul, largest);
    return !(largest <= 1e-6);
}
