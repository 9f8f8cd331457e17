/* Prints the largest error of `subject` over every float from LOW to HIGH. */
#include <math.h>
#include <stdio.h>

float subject(float x);

int main(void) {
    double largest = 0;
    for (float input = LOW; input <= HIGH; input = nextafterf(input, INFINITY)) {
        double x = input;
        largest = fmax(largest, fabs(subject(input) - (REFERENCE)));
    }
    printf("%.17g", largest);
}
