"""Compares `irc run` with numpy and plain Python on seeded random kernels, many to a function.

compare.py IRC [--count N] [--seed N] [--keep FOLDER]
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import dependences
import numpy as np
import values

BATCH = 40


def function_text(kernels):
    """Also returns the kernel that each line belongs to."""
    parameters = [
        f'In_{dtype}: T.Buffer(({values.INPUT_SIZE},), "{dtype}")' for dtype in values.DTYPES
    ]
    parameters += [
        f'Out_{dtype}: T.Buffer(({BATCH}, {values.MOST_THREADS}), "{dtype}")'
        for dtype in values.DTYPES
    ]
    parameters += [
        f'Nest: T.Buffer(({BATCH}, {dependences.NEST_SIZE}), "int32")',
        f'Race: T.Buffer(({BATCH}, {dependences.RACE_SIZE}), "int32")',
    ]
    lines, owners = ["@T.prim_func(s_tir=True)", f"def main({', '.join(parameters)}):"], [None] * 3
    for number, (_, kernel, _) in enumerate(kernels):
        lines += values.indented(kernel)
        owners += [number] * len(kernel)
    return "\n".join(lines) + "\n", owners


def load(file):
    """numpy cannot read the name that ml_dtypes gives float8_e5m2."""
    return np.load(io.BytesIO(file.read_bytes().replace(b"'<f1'", b"'|u1'", 1)))


def make_kernel(random, number, inputs):
    if number % 4 == 2:
        return "nest", *dependences.nest(random, number)
    if number % 4 == 3:
        return "race", *dependences.racy(random, number)
    return "values", *values.Kernel(random, number, inputs).build()


def fault_in(family, expected, number, findings, result):
    if family == "race":
        others = [finding for finding in findings if "race" not in finding]
        return others or (
            expected not in (None, bool(findings)) and (findings or "a race was missed")
        )
    if findings:
        return findings
    if family == "nest":
        return result("Nest")[number].tolist() != expected and "Nest differs"
    for dtype, wanted in expected.items():
        got = result(f"Out_{dtype}").view(values.DTYPES[dtype])[number, : len(wanted)]
        for at in np.flatnonzero((got != wanted) & ((got == got) | (wanted == wanted))):
            return f"Out_{dtype}[{number}, {at}] is {got[at]}, and should be {wanted[at]}"
    return None


def check_batch(irc, folder, inputs, seed, tally):
    random = Random(seed)
    kernels = [make_kernel(random, number, inputs) for number in range(BATCH)]
    text, owners = function_text(kernels)
    path = folder / f"{seed}.tir"
    path.write_text(text)
    given = [f"In_{dtype}={folder}/{dtype}.npy" for dtype in inputs]
    command = [
        irc,
        "run",
        "--barriers=explicit",
        "--error-format=json",
        "-o",
        folder / "out",
        path,
        *given,
        "Nest=1",
        "Race=0",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        print(f"{path}: exit {done.returncode}\n{done.stderr[:2000]}")
        tally["failed"] += BATCH
        return
    findings = [[] for _ in kernels]
    for message in map(json.loads, done.stdout.splitlines()):
        if message.get("severity") == "warning":
            findings[owners[message["line"]]].append(message["message"])
    results = {file.stem: load(file) for file in (folder / "out").glob("*.npy")}
    before = tally["failed"]
    for number, (family, _, expected) in enumerate(kernels):
        fault = fault_in(family, expected, number, findings[number], results.get)
        if fault:
            print(f"{path}:{owners.index(number)}: {fault}")
        tally["failed" if fault else "skipped" if expected is None else "passed"] += 1
        tally[f"{family}: {expected}" if family == "race" else family] += 1
    if tally["failed"] == before:
        path.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("irc")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", help="where to leave the functions that fail")
    options = parser.parse_args()
    np.seterr(all="ignore")
    inputs, tally = values.make_inputs(options.seed), Counter()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(options.keep or temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for dtype, array in inputs.items():
            np.save(
                folder / f"{dtype}.npy",
                array.view(f"u{array.itemsize}") if dtype in values.NARROW else array,
            )
        for batch in range(-(-options.count // BATCH)):
            check_batch(options.irc, folder, inputs, options.seed * 1000000 + batch, tally)
    print(
        f"values: {tally['values']}; nests: {tally['nest']}; with a race: {tally['race: True']}; without: {tally['race: False']}"
    )
    print(f"{tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
