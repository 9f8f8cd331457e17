#!/usr/bin/env python3
"""Writes inputs/NAME.jsonl: 20 seeded inputs for each subject."""
import json
import math
from collections.abc import Callable
from pathlib import Path
from random import Random

Input = dict[str, object]
COUNT = 20
WORDS = b"the then there other mother rather than that this these those hat heat earth heart".split()


def quicksort(random: Random) -> Input:
    return {"items": random.sample(range(100_000), 100), "count": 100}


def zip_text(random: Random) -> Input:
    return {"text": list(b" ".join(random.choices(WORDS, k=20))[:40]), "length": 40}


def sudoku(random: Random) -> Input:
    """A patterned solution with its digits, rows and columns shuffled, and 36 cells emptied."""
    def lines() -> list[int]:
        return [3 * band + line for band in random.sample(range(3), 3) for line in random.sample(range(3), 3)]

    digits, rows, columns = random.sample(range(1, 10), 9), lines(), lines()
    grid = [digits[(3 * row + row // 3 + column) % 9] for row in rows for column in columns]
    for cell in random.sample(range(81), 36):
        grid[cell] = 0
    return {"clues": grid}


def md5(random: Random) -> Input:
    return {"message": list(random.randbytes(100)), "length": 100}


def rc4(random: Random) -> Input:
    return {"key": list(random.randbytes(8)), "key_length": 8, "message": list(random.randbytes(8)), "length": 8}


def rsa(random: Random) -> Input:
    return {"message": list(random.randbytes(3))}


def lcs(random: Random) -> Input:
    return {"a": random.choices(b"ACGU", k=21), "a_length": 21, "b": random.choices(b"ACGU", k=21), "b_length": 21}


def laguerre(random: Random) -> Input:
    """The ends have one size, so that the product of the roots is 1 or -1."""
    lead = random.choice([-5, 5])
    return {"coefficients": [5, *(round(random.uniform(-5, 5), 1) for _ in range(38)), lead], "degree": 39}


def linreg(random: Random) -> Input:
    weights = [random.uniform(-10, 10) for _ in range(8)]
    x = [[random.randint(-9, 9) for _ in weights] for _ in range(40)]
    return {"x": x, "y": [round(sum(w * v for w, v in zip(weights, row)) + random.uniform(-2.5, 2.5)) for row in x]}


def canny(random: Random) -> Input:
    """A bright pen stroke on black."""
    corners = [(random.uniform(3, 10), random.uniform(3, 10)) for _ in range(4)]
    stroke = [(a[0] + (b[0] - a[0]) * t / 16, a[1] + (b[1] - a[1]) * t / 16)
              for a, b in zip(corners, corners[1:]) for t in range(17)]

    def pixel(x: int, y: int) -> int:
        return round(255 * min(1, max(0, 1.8 - min(math.dist((x, y), point) for point in stroke))))

    return {"image": [[pixel(x, y) for x in range(14)] for y in range(14)]}


SUBJECTS: dict[str, Callable[[Random], Input]] = {
    "quicksort": quicksort, "zip": zip_text, "sudoku": sudoku, "md5": md5, "rc4": rc4, "rsa": rsa, "lcs": lcs,
    "laguerre": laguerre, "linreg": linreg, "canny": canny,
}

if __name__ == "__main__":
    for name, draw in SUBJECTS.items():
        generator = Random(name)
        rows = [json.dumps(draw(generator), separators=(",", ":")) + "\n" for _ in range(COUNT)]
        (Path(__file__).parent / "inputs" / f"{name}.jsonl").write_text("".join(rows))
