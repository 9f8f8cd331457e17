/* Sensor curves. Each has a fault that a table of test points would miss. */
#include <stdint.h>

/* A thermocouple's voltage to degrees, as two fits. They were made apart, and disagree where they meet. */
/*@ requires 0 <= millivolts <= 50; */
double thermocouple_celsius(double millivolts)
{
    if (millivolts < 20.644)
        return millivolts * (24.9 - 0.033 * millivolts);
    return 42.5 + millivolts * (21.06 + 0.0541 * millivolts);
}

static const float ntc_celsius[9] = {125, 78, 56, 40, 25, 12, -2, -18, -40};

/* A thermistor table with linear interpolation. At full scale it reads one entry too far. */
/*@ requires 0 <= ratio <= 1; */
float thermistor_celsius(float ratio)
{
    int cell = (int)(ratio * 8);
    float along = ratio * 8 - cell;
    return ntc_celsius[cell] + along * (ntc_celsius[cell + 1] - ntc_celsius[cell]);
}

/* A 24-bit converter's code in millivolts. The product needs more than 32 bits. */
/*@ requires 0 <= code < 1 << 24; */
int32_t adc_millivolts(int32_t code)
{
    return code * 3300 / (1 << 24);
}
