"""Times irc beside its peers, in one run and on the same text. `make bench` runs it."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import inputs

MEGABYTE = 1_000_000
PEERS_SCRIPT = Path(__file__).with_name("peers.py")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Bench:
    irc: Path
    peers: Path
    scratch: Path
    runs: int

    def write(self, name: str, text: str) -> Path:
        path = self.scratch / name
        path.write_text(text, encoding="utf-8")
        return path


def seconds(command: Command) -> float:
    """The wall time of a whole process, which must not fail."""
    arguments = [str(part) for part in command]
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    start = time.perf_counter()
    _, status = os.waitpid(
        os.posix_spawn(arguments[0], arguments, os.environ, file_actions=quiet), 0
    )
    elapsed = time.perf_counter() - start
    # For a formatter that only checks, 1 means that it would change the file.
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"failed: {' '.join(arguments)}")
    return elapsed


def medians(commands: Sequence[Command], runs: int) -> list[float]:
    """The commands take turns, so that a drift in the machine's speed falls on all alike."""
    rounds = [[seconds(command) for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:])]


def peak_megabytes(command: Command) -> float:
    """GNU time starts the command, since a child of Python would inherit Python's own peak."""
    timed = ["/usr/bin/time", "-f", "%M", *command]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(result.stderr.split()[-1]) * 1024 / MEGABYTE


def reason_in(errors: str) -> str:
    lines = [line for line in errors.splitlines() if "error" in line.lower()]
    return lines[-1][:100] if lines else "it failed"


def python_peer(bench: Bench, name: str, path: Path, runs: int) -> list[float]:
    """The medians of what peers.py prints; none, with the reason shown, if it cannot run."""
    python = bench.peers / "bin/python"
    command = [python if python.exists() else sys.executable, PEERS_SCRIPT, name, path]
    rounds = []
    for _ in range(runs):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(f"  {name} is left out: {reason_in(result.stderr)}")
            return []
        rounds.append([float(word) for word in result.stdout.split()])
    return [statistics.median(times) for times in zip(*rounds)]


def against_peers(bench: Bench, source: Path) -> None:
    path = bench.write("kernels.py", source.read_text(encoding="utf-8"))
    size = path.stat().st_size / MEGABYTE
    print(f"One thread, {size:.2f} MB")
    work = {"parse": ["parse", "-q"], "fmt": ["fmt"], "lower": ["lower"]}
    commands: list[Command] = [[bench.irc, *words, "-j1", path] for words in work.values()]
    ruff = bench.peers / "bin/ruff"
    if ruff.exists():
        commands.append([ruff, "format", "--no-cache", "--isolated", "--check", path])
    else:
        print("  ruff is left out: it is not installed")
    times = medians(commands, bench.runs)
    own = dict(zip(work, times))
    for name, command in zip(work, commands):
        print(
            f"  irc {name:<18}{own[name] * 1000:10.1f} ms{size / own[name]:7.1f} MB/s"
            f"{peak_megabytes(command):7.1f} MB peak{own[name] / own['fmt']:6.2f} x fmt"
        )

    peers = [("ruff format", elapsed, "fmt") for elapsed in times[len(work) :]]
    peers += [("ast.parse", elapsed, "fmt") for elapsed in python_peer(bench, "ast", path, 5)]
    if tvm := python_peer(bench, "tvm", path, 1):
        read, printed, lowered, refused = tvm
        if refused:
            print(f"  TVM refuses {refused:.0f} of the kernels, and is timed without them")
        peers.append(("TVM read", read, "parse"))
        peers.append(("TVM read and print", read + printed, "fmt"))
        peers.append(("TVM read and flatten", read + lowered, "lower"))
    for name, elapsed, ours in peers:
        print(f"  {name:<22}{elapsed * 1000:10.1f} ms{elapsed / own[ours]:7.1f} x irc {ours}")


def start_up(bench: Bench, _source: Path) -> None:
    empty = bench.scratch / "empty"
    program = bench.write("empty.c", "int main(void) { return 0; }\n")
    subprocess.run(["cc", "-O2", program, "-o", empty], check=True)
    path = bench.write("small.tir", inputs.small_kernel())
    nothing, whole = medians([[empty], [bench.irc, "fmt", path]], 50 * bench.runs)
    print(f"A small kernel: {whole * 1000:.2f} ms, {whole / nothing:.2f} x an empty C program")


def growth(bench: Bench, _source: Path) -> None:
    print("Time at ten times the size")
    for name, make, count in inputs.GROWTH:
        paths = [bench.write(f"{size}.tir", make(size)) for size in (count, 10 * count)]
        print(f"  {name:<22}{count:>7} to {10 * count:<7}", end="")
        for word in ("fmt", "lower"):
            small, large = medians([[bench.irc, word, path] for path in paths], bench.runs)
            print(f"{word:>8}{large / small:5.1f} x", end="", flush=True)
        print()


def memory(bench: Bench, _source: Path) -> None:
    print("Peak memory on 100 MB of functions, over the size of the input")
    for name, make in (("loose", inputs.loose), ("in one module", inputs.module)):
        path = bench.write("large.tir", make(100 * MEGABYTE * 1000 // len(make(1000))))
        size = path.stat().st_size / MEGABYTE
        peaks = {word: peak_megabytes([bench.irc, word, path]) / size for word in ("fmt", "lower")}
        print(f"  {name:<22}" + "".join(f"{word:>8}{peak:5.1f} x" for word, peak in peaks.items()))


def directory(bench: Bench, _source: Path) -> None:
    folder = bench.scratch / "many"
    folder.mkdir()
    for index, text in enumerate(inputs.functions(5000)):
        bench.write(f"many/{index}.tir", text)
    cores = len(os.sched_getaffinity(0))
    one, every = medians([[bench.irc, "fmt", f"-j{n}", folder] for n in (1, cores)], bench.runs)
    print(f"5,000 files: {one * 1000:.0f} ms on one thread, {every * 1000:.0f} ms on {cores}")


PARTS: dict[str, Callable[[Bench, Path], None]] = {
    "peers": against_peers,
    "start-up": start_up,
    "growth": growth,
    "memory": memory,
    "directory": directory,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("irc", type=Path)
    parser.add_argument("peers", type=Path, help="a virtual environment that has the peers")
    parser.add_argument("--file", type=Path, help="the text to time, in place of generated kernels")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = os.environ["TVM_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.irc.resolve(), options.peers, Path(scratch), options.runs)
        source = options.file or bench.write("generated.tir", inputs.module(1000))
        for name, part in PARTS.items():
            if options.only in (None, name):
                part(bench, source)


if __name__ == "__main__":
    main()
