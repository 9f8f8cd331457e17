"""Makes a black box of a Python function: seamline learn --exec 'python3 python.py module:function' ...

The function gets its arguments in the order of the signature, arrays as lists and structs as dicts.
Its outputs are what it returns, and what it writes into them.
"""
import importlib
import json
import os
import sys
from typing import Any, Callable, TextIO


def decoded(value: Any) -> Any:
    """Infinities, NaN and integers beyond 64 bits come as strings."""
    if isinstance(value, list):
        return [decoded(item) for item in value]
    if isinstance(value, dict):
        return {name: decoded(item) for name, item in value.items()}
    if isinstance(value, str):
        return int(value) if value.lstrip("-").isdigit() else float(value.partition(":")[0])
    return value


def plain(value: Any) -> Any:
    """NumPy's arrays and numbers, and anything else that converts to a float."""
    return value.tolist() if hasattr(value, "tolist") else float(value)


def serve(function: Callable[..., Any], answers: TextIO) -> None:
    for line in sys.stdin:
        inputs = decoded(json.loads(line))
        result = function(*inputs.values())
        outputs = {"result": None, **inputs} if result is None else {**inputs, "result": result}
        print(json.dumps(outputs, default=plain), file=answers, flush=True)


if len(sys.argv) != 2 or ":" not in sys.argv[1]:
    sys.exit("usage: python3 python.py module:function")
module, name = sys.argv[1].rsplit(":", 1)
# What the module prints goes to stderr, away from the answers.
stdout = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
sys.path.insert(0, os.getcwd())
serve(getattr(importlib.import_module(module), name), stdout)
