/* A real root of a polynomial, by Laguerre's method with deflation. The oracle is a small residual. */
#include <complex.h>
#include <math.h>

enum { MOST_DEGREE = 41, MOST_ITERATIONS = 80 };

static const double TOLERANCE = 1e-9;

/* Either of the two. */
static double complex square_root(double complex z)
{
    double larger = sqrt((cabs(z) + fabs(creal(z))) / 2.0), smaller = z == 0 ? 0.0 : cimag(z) / (2.0 * larger);
    return creal(z) >= 0.0 ? larger + smaller * I : smaller + larger * I;
}

/* Iterates from `z` to a root. Coefficient k goes with the power k. */
static double complex converge(const double complex *coefficients, int degree, double complex z)
{
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        double complex value = coefficients[degree], slope = 0, half_curvature = 0;
        for (int k = degree - 1; k >= 0; k--) {
            half_curvature = half_curvature * z + slope;
            slope = slope * z + value;
            value = value * z + coefficients[k];
        }
        if (value == 0)
            break;
        double complex g = slope / value, h = g * g - 2.0 * half_curvature / value;
        double complex spread = square_root((degree - 1) * (degree * h - g * g));
        double complex divisor = cabs(g + spread) > cabs(g - spread) ? g + spread : g - spread;
        /* Where the polynomial is flat, any direction will do. */
        double complex step = divisor == 0 ? 1.0 + I : degree / divisor;
        z -= step;
        if (cabs(step) <= TOLERANCE * cabs(z))
            break;
    }
    return z;
}

/* Divides by (z - root), which leaves one coefficient fewer. */
static void deflate(double complex *coefficients, int degree, double complex root)
{
    double complex carry = coefficients[degree];
    for (int k = degree - 1; k >= 0; k--) {
        double complex next = coefficients[k] + carry * root;
        coefficients[k] = carry;
        carry = next;
    }
}

double polynomial_at(const double *coefficients, int degree, double x)
{
    double value = 0;
    for (int k = degree; k >= 0; k--)
        value = value * x + coefficients[k];
    return value;
}

/* Finds all roots, and returns the real one that is nearest to zero. An odd degree makes sure that there is one. */
/*@ requires 1 <= degree <= MOST_DEGREE && degree % 2 == 1 && \valid_read(coefficients + (0 .. degree));
    requires \forall integer k; 0 <= k <= degree ==> -5 <= coefficients[k] <= 5;
    requires \abs(coefficients[degree]) >= 1;
    ensures \abs(polynomial_at(coefficients, degree, \result)) < 1e-5; */
double laguerre(const double *coefficients, int degree)
{
    double complex whole[MOST_DEGREE + 1], rest[MOST_DEGREE + 1];
    for (int k = 0; k <= degree; k++)
        whole[k] = rest[k] = coefficients[k];
    double nearest = INFINITY;
    for (int left = degree; left > 0; left--) {
        double complex rough = converge(rest, left, 0);
        deflate(rest, left, rough);
        /* Deflation gathers rounding error, which the whole polynomial takes out. */
        double complex root = converge(whole, degree, rough);
        if (fabs(cimag(root)) <= TOLERANCE && fabs(creal(root)) < fabs(nearest))
            nearest = creal(root);
    }
    return nearest;
}
