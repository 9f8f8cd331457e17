"""A black box for `seamline learn`, with a fault on purpose: see docs/learn.md."""
import math


def efficiency(speed: float, torque: float) -> float:
    """A motor's efficiency at a speed in rpm and a torque in N m, fitted to measurements. It must not exceed 1."""
    s, t = speed / 3000, torque / 100
    return math.exp(-0.25119 + 0.304 * s + 0.172 * t - 0.11 * s * s - 0.05 * s * t - 0.07 * t * t)
