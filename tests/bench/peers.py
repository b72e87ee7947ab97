"""Runs one of the Python peers, in the environment that has it, and prints the seconds it took.

Starting Python, importing TVM and compiling what is to be timed are not counted.
"""

import ast
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# What `irc lower` does to a kernel with no threads.
FLATTENING = (
    "s_tir.transform.LowerInitBlock",
    "s_tir.transform.LowerMatchBuffer",
    "s_tir.transform.ConvertBlocksToOpaque",
    "s_tir.transform.LowerOpaqueBlock",
    "tirx.transform.FlattenBuffer",
)


def median_seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def read_with_tvm(path: Path) -> Any:
    import tvm

    return tvm.script.from_source(path.read_text(encoding="utf-8"), check_well_formed=False)


def parse_python(path: Path) -> list[float]:
    text = path.read_text(encoding="utf-8")
    return [median_seconds(lambda: ast.parse(text), 5)]


def print_and_flatten(path: Path) -> list[float]:
    """The seconds to read and print a module; and to read, flatten and print it."""
    import tvm

    def flatten() -> object:
        module = read_with_tvm(path)
        with tvm.target.Target("llvm"):
            for name in FLATTENING:
                module = tvm.get_global_func(name)()(module)
        return module.script()

    return [median_seconds(lambda: read_with_tvm(path).script(), 1), median_seconds(flatten, 1)]


def multiply(kernel: Path, a: Path, b: Path, product: Path) -> list[float]:
    """Runs LLVM's build of a kernel, and saves its result."""
    import numpy
    import tvm

    built = tvm.compile(read_with_tvm(kernel), target="llvm")["main"]
    arrays = [tvm.runtime.tensor(numpy.load(path)) for path in (a, b, a)]
    seconds = median_seconds(lambda: built(*arrays), 15)
    numpy.save(product, arrays[2].numpy())
    return [seconds]


def dump_passes(kernel: Path, folder: Path) -> list[float]:
    """Nothing is timed: this makes the input of `irc bisect`."""
    import tvm

    with tvm.transform.PassContext(instruments=[tvm.ir.instrument.DumpIR(folder)]):
        tvm.compile(read_with_tvm(kernel), target="opencl")
    return []


if __name__ == "__main__":
    print(*globals()[sys.argv[1]](*map(Path, sys.argv[2:])))
