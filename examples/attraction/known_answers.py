#!/usr/bin/env python3
"""Compiles the subjects natively, and checks them against published vectors and answers worked out here."""
import ctypes
import functools
import hashlib
import json
import subprocess
import tempfile
from collections.abc import Sequence
from ctypes import c_double, c_int, c_uint8
from fractions import Fraction
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def inputs(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (HERE / "inputs" / f"{name}.jsonl").read_text().splitlines()]


def array(kind: Any, items: Sequence[float]) -> Any:
    return (kind * len(items))(*items)


def quicksort(native: ctypes.CDLL) -> None:
    for given in inputs("quicksort"):
        items = array(c_int, given["items"])
        native.quicksort(items, len(items))
        assert list(items) == sorted(given["items"])


def lzw(native: ctypes.CDLL) -> None:
    known = {b"TOBEORNOTTOBEORTOBEORNOT": [*b"TOBEORNOT", 256, 258, 260, 265, 259, 261, 263], b"aaaaaa": [97, 256, 257]}
    for text in [*known, *(bytes(given["text"]) for given in inputs("zip"))]:
        codes, restored = (c_int * 64)(), (c_uint8 * 64)()
        length = native.zip(text, len(text), codes, restored)
        assert bytes(restored[:length]) == text
        assert text not in known or [code for code in codes if code] == known[text]


def sudoku(native: ctypes.CDLL) -> None:
    for given in inputs("sudoku"):
        grid = (c_int * 81)()
        native.sudoku(array(c_int, given["clues"]), grid)
        assert all(clue in (0, digit) for clue, digit in zip(given["clues"], grid))
        for k in range(9):
            box = [grid[k // 3 * 27 + k % 3 * 3 + cell // 3 * 9 + cell % 3] for cell in range(9)]
            assert sorted(grid[9 * k:9 * k + 9]) == sorted(grid[k::9]) == sorted(box) == list(range(1, 10))


def md5(native: ctypes.CDLL) -> None:
    def digest(message: bytes) -> str:
        result = (c_uint8 * 16)()
        native.md5(message, len(message), result)
        return bytes(result).hex()

    assert digest(b"abc") == "900150983cd24fb0d6963f7d28e17f72"
    for length in range(129):
        assert digest(bytes(range(length))) == hashlib.md5(bytes(range(length))).hexdigest()


def rc4(native: ctypes.CDLL) -> None:
    for key, text, expected in [(b"Key", b"Plaintext", "bbf316e8d940af0ad3"),
                                (bytes([1, 2, 3, 4, 5]), bytes(16), "b2396305f03dc027ccc3524a0a1118a8")]:
        message = array(c_uint8, text)
        native.rc4(key, len(key), message, len(message))
        assert bytes(message).hex() == expected


def rsa(native: ctypes.CDLL) -> None:
    native.rsa.restype = ctypes.c_uint32
    for message in [bytes(3), b"\xff\xff\xff", *(bytes(given["message"]) for given in inputs("rsa"))]:
        restored = (c_uint8 * 3)()
        assert native.rsa(message, restored) == pow(int.from_bytes(message, "big"), 65537, 65521 * 65519)
        assert bytes(restored) == message


def lcs(native: ctypes.CDLL) -> None:
    @functools.cache
    def longest(a: bytes, b: bytes) -> int:
        if not a or not b:
            return 0
        return 1 + longest(a[1:], b[1:]) if a[0] == b[0] else max(longest(a[1:], b), longest(a, b[1:]))

    for given in inputs("lcs"):
        a, b, result = bytes(given["a"]), bytes(given["b"]), (c_uint8 * 24)()
        length = native.lcs(a, len(a), b, len(b), result)
        common = bytes(result[:length])
        assert length == longest(a, b) == longest(common, a) == longest(common, b)


def laguerre(native: ctypes.CDLL) -> None:
    native.laguerre.restype = c_double
    assert abs(native.laguerre(array(c_double, [-2, 0, 0, 1]), 3) - 2 ** (1 / 3)) < 1e-12
    for given in inputs("laguerre"):
        root = Fraction(native.laguerre(array(c_double, given["coefficients"]), given["degree"]))
        assert abs(sum(Fraction(c) * root**k for k, c in enumerate(given["coefficients"]))) < 1e-5


def linreg(native: ctypes.CDLL) -> None:
    """At the minimum, the gradient of the penalised squared error is zero."""
    for given in inputs("linreg"):
        weights = (c_double * 8)()
        native.linreg(array(c_double, sum(given["x"], [])), array(c_double, given["y"]), weights)
        errors = [sum(w * v for w, v in zip(weights, row)) - y for row, y in zip(given["x"], given["y"])]
        for k, weight in enumerate(weights):
            assert abs(sum(error * row[k] for error, row in zip(errors, given["x"])) + 0.5 * weight) < 1e-9


def canny(native: ctypes.CDLL) -> None:
    """A step has one thin edge along it, and a faint step has none."""
    for bright, expected in [(200, {(y, 7) for y in range(1, 13)}), (60, set())]:
        edges = (c_uint8 * 196)()
        native.canny(bytes(bright * (x >= 7) for _ in range(14) for x in range(14)), edges)
        assert {divmod(k, 14) for k, edge in enumerate(edges) if edge} == expected


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "subjects.so")
        subprocess.run(["gcc", "-O1", "-Wall", "-Wextra", "-shared", "-fPIC", *HERE.glob("*.c"), "-lm", "-o", library], check=True)
        for check in (quicksort, lzw, sudoku, md5, rc4, rsa, lcs, laguerre, linreg, canny):
            check(ctypes.CDLL(str(library)))
    print("The ten subjects give the known answers.")
