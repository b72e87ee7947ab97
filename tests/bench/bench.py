"""Times irc beside its peers, each pair on the same input and in one run. `make bench` runs it.

It prints the table of docs/performance.md, and with --record writes it there.
"""

import argparse
import array
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import inputs
import kernels
from measure import (
    MEGABYTE,
    Command,
    LeftOut,
    Row,
    medians,
    memory_row,
    seconds,
    speed_row,
    time_row,
)

SIDE = 256  # of the matrix products that peers run too
HEADING = "| What | Takes | Beside | Which takes | Ratio |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Bench:
    program: Path
    peers: Path
    scratch: Path
    runs: int
    file: Path | None

    def write(self, name: str, text: str) -> Path:
        path = self.scratch / name
        path.write_text(text, encoding="utf-8")
        return path

    def irc(self, *words: str | Path, stdin: Path = Path(os.devnull), status: int = 0) -> Command:
        return Command([self.program, *words], stdin=stdin, status=status)

    def peer(self, name: str, *paths: Path) -> list[float]:
        """What a function of peers.py gives."""
        output = self.scratch / "peer.txt"
        script = Path(__file__).with_name("peers.py")
        seconds(Command([self.peers / "bin/python", "-B", script, name, *paths], stdout=output))
        return [float(word) for word in output.read_text().splitlines()[-1].split()]

    def module(self) -> Path:
        return self.file or self.write("module.tir", inputs.module(1400))

    def large_module(self) -> Path:
        return self.write("large.tir", inputs.module(7700))


def size_of(path: Path) -> str:
    return f"{path.stat().st_size / MEGABYTE:.1f} MB"


def write_matrix(path: Path, seed: int) -> list[float]:
    """Quarters, so that every order of summing gives the same product."""
    rng = random.Random(seed)
    values = [rng.randint(-8, 8) / 4 for _ in range(SIDE * SIDE)]
    header = repr({"descr": "<f4", "fortran_order": False, "shape": (SIDE, SIDE)}).ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\1\0v\0" + header.encode() + array.array("f", values).tobytes())
    return values


def read_matrix(path: Path) -> list[float]:
    return array.array("f", path.read_bytes()[-4 * SIDE * SIDE :]).tolist()


def run_product(bench: Bench, kernel: Path) -> Command:
    """It reads A.npy and B.npy, and writes C.npy."""
    given = (f"{name}={bench.scratch / name}.npy" for name in "AB")
    return bench.irc("run", "-j1", "-o", bench.scratch, kernel, *given)


def require_same_product(bench: Bench, theirs: list[float]) -> None:
    if read_matrix(bench.scratch / "C.npy") != theirs:
        sys.exit("irc and its peer give different products")


def oclgrind(bench: Bench) -> Iterator[Row]:
    kernel = bench.write("tiled.tir", kernels.tiled_matmul(SIDE, SIDE))
    twin = bench.write("tiled.cl", kernels.tiled_matmul_in_opencl(SIDE))
    lines = [str(twin), "matmul", f"{SIDE // 4} {SIDE // 4} 1", "8 8 1"]
    for seed, name in enumerate("AB"):
        values = write_matrix(bench.scratch / f"{name}.npy", seed)
        lines += [f"<size={4 * SIDE * SIDE} float>", " ".join(map(str, values))]
    launch = bench.write(
        "tiled.sim", "\n".join([*lines, f"<size={4 * SIDE * SIDE} float fill=0 dump>\n"])
    )
    (ours,) = medians([run_product(bench, kernel)], bench.runs)
    printed = bench.scratch / "oclgrind.txt"
    theirs = seconds(
        Command(["oclgrind-kernel", "--data-races", "--num-threads", "1", launch], stdout=printed)
    )
    # It prints six digits, and every product is a multiple of 1/16.
    shown = re.findall(r"\] = (\S+)", printed.read_text())
    require_same_product(bench, [round(float(value) * 16) / 16 for value in shown])
    yield speed_row(
        f"`run` of a tiled {SIDE}³ matmul, looking for races", ours, "Oclgrind, the same", theirs
    )


def llvm(bench: Bench) -> Iterator[Row]:
    kernel = bench.write("plain.tir", kernels.plain_matmul(SIDE))
    a, b, product = (bench.scratch / f"{name}.npy" for name in ("A", "B", "product"))
    write_matrix(a, 0)
    write_matrix(b, 1)
    (theirs,) = bench.peer("multiply", kernel, a, b, product)
    (ours,) = medians([run_product(bench, kernel)], bench.runs)
    require_same_product(bench, read_matrix(product))
    yield time_row(
        f"`run` of an unscheduled {SIDE}³ matmul", ours, "TVM's LLVM build of it", theirs
    )


def running(bench: Bench) -> Iterator[Row]:
    def run(name: str, text: str, jobs: int = 1) -> Command:
        return bench.irc("run", f"-j{jobs}", bench.write(f"{name}.tir", text))

    tiled = kernels.tiled_matmul(512, 512)
    two, one = medians([run("tiled", tiled, 2), run("tiled", tiled)], bench.runs)
    yield speed_row("`run` of a tiled 512³ matmul, on two threads", two, "one thread", one)

    shallow, deep = (run(f"k{k}", kernels.tiled_matmul(SIDE, k)) for k in (512, 5120))
    short, long = (run(f"n{blocks}", kernels.vector_sum(blocks)) for blocks in (6400, 64000))
    for what, small, large, elements in (
        (f"a tiled {SIDE} by {SIDE} by 5,120 matmul", shallow, deep, SIDE * (SIDE + 2 * 5120)),
        ("a sum of vectors, with 16 million threads", short, long, 3 * 64000 * 256),
    ):
        ten, tenth = medians([large, small], 3)
        yield time_row(f"`run` of {what}", ten, "a tenth of the size", tenth)
        yield memory_row("the same", large, "its buffers", 4 * elements)


def bisect(bench: Bench) -> Iterator[Row]:
    dump = bench.scratch / "dump"
    bench.peer("dump_passes", bench.write("staged.tir", kernels.staged_matmul(64)), dump)
    importing = Command([bench.peers / "bin/python", "-c", "import tvm"])
    ours, theirs = medians([bench.irc("bisect", dump), importing], 5)
    what = f"`bisect` of the {len(list(dump.iterdir()))} stages of a 64³ matmul, on all threads"
    yield speed_row(what, ours, '`python -c "import tvm"`', theirs)


def ruff(bench: Bench) -> Iterator[Row]:
    for path, jobs, how in ((bench.module(), 1, ""), (bench.large_module(), 2, ", on two threads")):
        peer = Command([bench.peers / "bin/ruff", "format", "--no-cache", "--isolated", "-"], path)
        ours, theirs = medians([bench.irc("fmt", f"-j{jobs}", "-", stdin=path), peer], bench.runs)
        yield speed_row(
            f"`fmt` of {size_of(path)} from stdin{how}", ours, "`ruff format`, the same", theirs
        )


def python(bench: Bench) -> Iterator[Row]:
    path = bench.module()
    (ours,) = medians([bench.irc("parse", "-q", "-j1", path)], bench.runs)
    yield speed_row(
        f"`parse -q` of {size_of(path)}",
        ours,
        "CPython's `ast.parse`",
        *bench.peer("parse_python", path),
    )


def tvm(bench: Bench) -> Iterator[Row]:
    path = bench.write("pooling.tir", inputs.module(200, [inputs.pooling]))
    printing, flattening = bench.peer("print_and_flatten", path)
    fmt, lower = medians([bench.irc(word, "-j1", path) for word in ("fmt", "lower")], bench.runs)
    yield speed_row(
        "`fmt` of 200 kernels with no threads", fmt, "TVM's `from_source` and `script`", printing
    )
    yield speed_row("`lower` of the same", lower, "those, with TVM's passes between", flattening)


def commands(bench: Bench) -> Iterator[Row]:
    path = bench.module()
    lower, fmt = medians([bench.irc(word, "-j1", path) for word in ("lower", "fmt")], bench.runs)
    yield time_row(f"`lower` of {size_of(path)}, with the GPU passes", lower, "`fmt`", fmt)
    for shape, old in (
        ("modules", bench.large_module()),
        ("functions", bench.write("function.tir", inputs.statements(220_000))),
    ):
        new = bench.write("new.tir", re.sub(r"\] (=|\+) ", r"] \1 2 * ", old.read_text()))
        diff, fmt = medians(
            [bench.irc("diff", old, new, status=1), bench.irc("fmt", "-j1", old)], 3
        )
        yield time_row(
            f"`diff` of two {shape} of {size_of(old)}, with every store changed",
            diff,
            "`fmt` of one",
            fmt,
        )


def start_up(bench: Bench) -> Iterator[Row]:
    empty = bench.scratch / "empty"
    subprocess.run(
        ["cc", "-O2", bench.write("empty.c", "int main(void) {}\n"), "-o", empty], check=True
    )
    path = bench.write("small.tir", inputs.small_kernel())
    ours, nothing = medians([bench.irc("fmt", path), Command([empty])], 50 * bench.runs)
    yield time_row("`fmt` of one small kernel", ours, "an empty C program", nothing)


def growth(bench: Bench) -> Iterator[Row]:
    for name, make, count in inputs.GROWTH:
        paths = [bench.write(f"{size}.tir", make(size)) for size in (10 * count, count)]
        large, small = medians([bench.irc("lower", "-j1", path) for path in paths], 3)
        yield time_row(f"`lower` of {10 * count:,} {name}", large, "a tenth as many", small)
    path = bench.write("huge.tir", inputs.module(100_000))
    yield memory_row(
        "`fmt` of a module of 100,000 kernels",
        bench.irc("fmt", path),
        "the file",
        path.stat().st_size,
    )


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    part.__name__: part
    for part in (oclgrind, llvm, running, bisect, ruff, python, tvm, commands, start_up, growth)
}


def first_line(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip().splitlines()[0]


def setting(bench: Bench) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    ask = "import platform, importlib.metadata as m; print(f\"ruff {m.version('ruff')}, TVM {m.version('apache-tvm')} on Python {platform.python_version()}\")"
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores{f' of an {model[1]}' if model else ''}, "
        f"with {first_line(bench.program, '--version')} built by {first_line(os.environ.get('CC', 'cc'), '--version')},\n"
        f"{first_line('oclgrind-kernel', '--version')}, {first_line(bench.peers / 'bin/python', '-c', ask)}."
    )


def record(page: Path, table: str) -> None:
    start, end = "<!-- make bench RECORD=1 writes from here -->\n", "<!-- to here -->\n"
    above, _, rest = page.read_text(encoding="utf-8").partition(start)
    page.write_text(f"{above}{start}{table}\n{end}{rest.split(end)[1]}", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("irc", type=Path)
    parser.add_argument("peers", type=Path, help="a virtual environment that has the peers")
    parser.add_argument("--file", type=Path, help="the text to read, in place of generated kernels")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--record", type=Path, metavar="PAGE")
    options = parser.parse_args()
    if options.record and (options.file or options.only != list(PARTS)):
        parser.error("only a whole run on the generated inputs is recorded")
    os.environ["RAYON_NUM_THREADS"] = os.environ["TVM_NUM_THREADS"] = "1"
    rows, is_whole = [HEADING], True
    print(HEADING)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            options.irc.resolve(), options.peers, Path(scratch), options.runs, options.file
        )
        for name in options.only:
            try:
                for row in PARTS[name](bench):
                    print(row, flush=True)
                    rows.append(str(row))
            except LeftOut as reason:
                print(f"{name} is left out: {reason}", file=sys.stderr)
                is_whole = False
    if options.record and not is_whole:
        sys.exit("nothing was recorded, since a part was left out")
    if options.record:
        record(options.record, f"{setting(bench)}\n\n" + "\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
