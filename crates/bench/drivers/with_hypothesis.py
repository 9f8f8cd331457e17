"""with_hypothesis.py NAME plain|target RUNS SEED...: Hypothesis on a function of subjects/smooth.c.

Prints, for each seed, the number of executions and whether the last of them broke the contract.
"""
import json
import math
import sys
from typing import Callable

from hypothesis import HealthCheck, Phase, given, seed, settings, strategies, target


def quadratic_exp(x: float) -> float:
    return 0.00946895 - abs(1.008 + 0.8547 * x + 0.8468 * x * x - math.exp(x))


def peak(x: float, y: float) -> float:
    u, v = x - 1.3, y + 0.7
    return 2.9999 - 3 / (1 + 0.2 * u * u + 0.1 * u * v + 0.3 * v * v)


def margin(a: float, b: float, c: float) -> float:
    return (a - 3.3) * (a - 3.3) + (b - 2 * a) * (b - 2 * a) + (c - b + 1) * (c - b + 1) - 0.002


# By how much each contract holds, and the range of each input.
SUBJECTS: dict[str, tuple[Callable[..., float], list[tuple[float, float]]]] = {
    "quadratic_exp": (quadratic_exp, [(0, 1)]),
    "peak": (peak, [(-4, 4)] * 2),
    "margin": (margin, [(0, 10)] * 3),
}


class Ended(BaseException):
    """Hypothesis lets it through, so nothing is run again or shrunk."""


def trial(name: str, is_targeted: bool, most_runs: int, number: int) -> tuple[int, bool]:
    slack_of, ranges = SUBJECTS[name]
    runs, failed = 0, False

    @seed(number)
    @settings(max_examples=most_runs, database=None, deadline=None, suppress_health_check=list(HealthCheck),
              phases=[Phase.generate, Phase.target])
    @given(strategies.tuples(*(strategies.floats(low, high) for low, high in ranges)))
    def holds(point: tuple[float, ...]) -> None:
        nonlocal runs, failed
        slack = slack_of(*point)
        runs, failed = runs + 1, slack < 0
        if failed:
            raise Ended
        if is_targeted:
            target(-slack)

    try:
        holds()
    except Ended:
        pass
    return runs, failed


if __name__ == "__main__":
    subject, mode, most, *seeds = sys.argv[1:]
    print(json.dumps([trial(subject, mode == "target", int(most), int(number)) for number in seeds]))
