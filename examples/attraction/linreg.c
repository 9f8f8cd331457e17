/* Ridge regression (Hoerl and Kennard, 1970), by the normal equations and Gaussian elimination.
 * The oracle is equal output, to the last bit. */

enum { SAMPLES = 40, FEATURES = 8 };

static const double RIDGE = 0.5;

/* Each row is an equation, with its right side last. */
typedef double equations[FEATURES][FEATURES + 1];

static void form_normal_equations(equations system, const double x[SAMPLES][FEATURES], const double y[SAMPLES])
{
    for (int row = 0; row < FEATURES; row++) {
        for (int column = 0; column < FEATURES; column++) {
            double sum = row == column ? RIDGE : 0.0;
            for (int sample = 0; sample < SAMPLES; sample++)
                sum += x[sample][row] * x[sample][column];
            system[row][column] = sum;
        }
        double sum = 0.0;
        for (int sample = 0; sample < SAMPLES; sample++)
            sum += x[sample][row] * y[sample];
        system[row][FEATURES] = sum;
    }
}

/* The matrix is positive definite, so no pivot is zero and no rows need be exchanged. */
static void solve(equations system, double unknowns[FEATURES])
{
    for (int pivot = 0; pivot < FEATURES; pivot++)
        for (int row = pivot + 1; row < FEATURES; row++) {
            double factor = system[row][pivot] / system[pivot][pivot];
            for (int column = pivot; column <= FEATURES; column++)
                system[row][column] -= factor * system[pivot][column];
        }
    for (int row = FEATURES - 1; row >= 0; row--) {
        double rest = system[row][FEATURES];
        for (int column = row + 1; column < FEATURES; column++)
            rest -= system[row][column] * unknowns[column];
        unknowns[row] = rest / system[row][row];
    }
}

/*@ requires \forall integer s, f; 0 <= s < SAMPLES && 0 <= f < FEATURES ==> -10 <= x[s][f] <= 10;
    requires \forall integer s; 0 <= s < SAMPLES ==> -1000 <= y[s] <= 1000; */
void linreg(const double x[SAMPLES][FEATURES], const double y[SAMPLES], double weights[FEATURES])
{
    equations system;
    form_normal_equations(system, x, y);
    solve(system, weights);
}
