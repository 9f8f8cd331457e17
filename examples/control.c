/* Pieces of a control loop. */
#include <math.h>

typedef struct {
    float gain, integral_gain;
    float integral;
} pi_controller;

/* A PI step with a clamped integrator. It is sound, and seamline finds nothing in it. */
/*@ requires 0 <= pi->gain <= 50 && 0 <= pi->integral_gain <= 5 && -1 <= pi->integral <= 1;
    requires -100 <= error <= 100;
    ensures -1 <= \result <= 1;
    continuous; */
float pi_step(pi_controller *pi, float error)
{
    pi->integral = fminf(fmaxf(pi->integral + pi->integral_gain * error, -1), 1);
    float drive = pi->gain * error + pi->integral;
    return drive > 1 ? 1 : drive < -1 ? -1 : drive;
}

/* A joystick's dead band. It should start from zero at the band's edge, but it kicks. */
/*@ requires -1 <= stick <= 1 && 0 <= band <= 0.2;
    continuous; */
double dead_band(double stick, double band)
{
    return fabs(stick) < band ? 0 : stick;
}

/* Wraps a heading into one turn. Once a turn is lost in rounding, the loop never ends. */
/*@ requires 0 <= radians <= 1e9;
    discontinuous; */
float wrap_heading(float radians)
{
    while (radians >= 6.2831853f)
        radians -= 6.2831853f;
    return radians;
}
