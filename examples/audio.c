/* Audio signal processing. */
#include <math.h>

/* A compressor's gain curve with a soft knee, in decibels. The three pieces meet, and seamline finds nothing in it. */
/*@ requires -90 <= level <= 0 && -40 <= threshold <= 0 && 1 <= ratio <= 20 && 1 <= knee <= 12;
    ensures \result <= level + 1e-9;
    continuous; */
double compress(double level, double threshold, double ratio, double knee)
{
    double over = level - threshold;
    if (2 * over < -knee)
        return level;
    if (2 * over > knee)
        return threshold + over / ratio;
    return level + (1 / ratio - 1) * (over + knee / 2) * (over + knee / 2) / (2 * knee);
}

/* The spread of a block of samples, in one pass. For a steady signal, rounding can make the variance negative. */
/*@ requires 1 <= n <= 64 && \valid_read(samples + (0 .. n - 1));
    requires \forall integer k; 0 <= k < n ==> -1 <= samples[k] <= 1; */
float deviation(const float *samples, int n)
{
    float sum = 0, squares = 0;
    for (int k = 0; k < n; k++) {
        sum += samples[k];
        squares += samples[k] * samples[k];
    }
    float mean = sum / n;
    return sqrtf(squares / n - mean * mean);
}
