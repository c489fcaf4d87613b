#!/usr/bin/env python3
"""Time dpnp beside CuPy on one card, after checking that their results agree.

An operation on a few elements takes only the time on the host: Python, libsycl and Urchin for dpnp.
"""

from __future__ import annotations

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# The libraries have no type stubs, and only the machine with the card has them.
Array = Any
Library = Any


@dataclass(frozen=True)
class Inputs:
    a: Array
    b: Array
    out: Array
    square: Array


OPERATIONS: dict[str, Callable[[Library, Inputs], Array]] = {
    "add into an array": lambda xp, x: xp.add(x.a, x.b, out=x.out),
    "multiply by a scalar into an array": lambda xp, x: xp.multiply(x.a, 3.0, out=x.out),
    "exp into an array": lambda xp, x: xp.exp(x.a, out=x.out),
    "sin into an array": lambda xp, x: xp.sin(x.a, out=x.out),
    "a + b": lambda xp, x: x.a + x.b,
    "a * b + a": lambda xp, x: x.a * x.b + x.a,
    "where": lambda xp, x: xp.where(x.a > x.b, x.a, x.b),
    "transposed copy": lambda xp, x: xp.ascontiguousarray(x.square.T),
    "sum": lambda xp, x: xp.sum(x.a),
    "sum over rows": lambda xp, x: xp.sum(x.square, axis=1),
    "argmax": lambda xp, x: xp.argmax(x.a),
    "cumsum": lambda xp, x: xp.cumsum(x.a),
    "sort": lambda xp, x: xp.sort(x.a),
}


@dataclass(frozen=True)
class Contender:
    library: Library
    wait: Callable[[], None]

    def inputs(self, side: int) -> Inputs:
        random = importlib.import_module("numpy").random.default_rng(1)
        a, b = (self.library.asarray(random.random(side * side, "float32")) for _ in range(2))
        return Inputs(a, b, self.library.empty_like(a), a.reshape(side, side))

    def measure(self, name: str, inputs: Inputs) -> tuple[float, Array]:
        """The median microseconds of one call in a batch, and a sample of the result."""
        operation, batch = OPERATIONS[name], 1 if name == "sort" else 5
        sample = self.library.asnumpy(operation(self.library, inputs)).ravel()[::4099]
        times = []
        for _ in range(5):
            start = time.perf_counter()
            for _ in range(batch):
                operation(self.library, inputs)
            self.wait()
            times.append((time.perf_counter() - start) / batch * 1e6)
        return statistics.median(times), sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=8192, help="of the square of float32 values")
    parser.add_argument("--no-onemkl", action="store_true", help="use only dpnp's own kernels")
    arguments = parser.parse_args()
    numpy, dpnp, cupy = map(importlib.import_module, ("numpy", "dpnp", "cupy"))
    if arguments.no_onemkl:
        vector_maths = importlib.import_module("dpnp.backend.extensions.vm._vm_impl")
        vars(vector_maths)["_is_available"] = lambda: False
    queue = dpnp.empty(1).sycl_queue
    contenders = [Contender(dpnp, queue.wait), Contender(cupy, cupy.cuda.Device().synchronize)]
    large, tiny = ([each.inputs(side) for each in contenders] for side in (arguments.side, 8))

    print(f"{queue.sycl_device.name}; times in µs\n")
    print("| operation | dpnp | CuPy | ratio | dpnp, 64 elements | CuPy, 64 elements |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in OPERATIONS:
        (own, result), (other, expected) = (c.measure(name, x) for c, x in zip(contenders, large))
        numpy.testing.assert_allclose(result, expected, rtol=1e-3, err_msg=name)
        own_tiny, other_tiny = (c.measure(name, x)[0] for c, x in zip(contenders, tiny))
        times = f"{own:.0f} | {other:.0f} | {own / other:.2f} | {own_tiny:.0f} | {other_tiny:.0f}"
        print(f"| {name} | {times} |", flush=True)


if __name__ == "__main__":
    main()
