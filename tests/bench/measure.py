"""Timing whole processes, and the table that the results go in."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MEGABYTE = 1_000_000


class LeftOut(Exception):
    """A row cannot be measured here. The message says why."""


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    stdin: Path = Path(os.devnull)
    stdout: Path = Path(os.devnull)
    status: int = 0  # any other means that it did not do the job


@dataclass(frozen=True)
class Row:
    what: str
    figure: str
    beside: str
    its_figure: str
    ratio: str

    def __str__(self) -> str:
        return f"| {self.what} | {self.figure} | {self.beside} | {self.its_figure} | {self.ratio} |"


def rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 20 else f"{number:.1f}"


def duration(seconds: float) -> str:
    return f"{rounded(seconds)} s" if seconds >= 1 else f"{rounded(seconds * 1000)} ms"


def speed_row(what: str, ours: float, beside: str, theirs: float) -> Row:
    return Row(
        what, duration(ours), beside, duration(theirs), f"{rounded(theirs / ours)} times as fast"
    )


def time_row(what: str, ours: float, beside: str, theirs: float) -> Row:
    return Row(
        what, duration(ours), beside, duration(theirs), f"{rounded(ours / theirs)} times the time"
    )


def memory_row(what: str, command: Command, beside: str, size: int) -> Row:
    """GNU time starts the command, since a child of Python would inherit Python's own peak."""
    timed = ["/usr/bin/time", "-f", "%M", *command.words]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    check_status(command, done.returncode)
    peak = int(done.stderr.split()[-1]) * 1024
    ours, theirs = (f"{rounded(count / MEGABYTE)} MB" for count in (peak, size))
    return Row(what, ours, beside, theirs, f"{rounded(peak / size)} times the memory")


def check_status(command: Command, status: int) -> None:
    if status != command.status:
        words = (Path(word).name if isinstance(word, Path) else word for word in command.words)
        raise LeftOut(f"`{' '.join(words)}` exits with {status}")


def seconds(command: Command) -> float:
    """The wall time of a whole process."""
    words = [str(word) for word in command.words]
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, str(command.stdin), os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, str(command.stdout), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    start = time.perf_counter()
    try:
        process = os.posix_spawnp(words[0], words, os.environ, file_actions=streams)
    except FileNotFoundError:
        raise LeftOut(f"{Path(words[0]).name} is not installed") from None
    _, status = os.waitpid(process, 0)
    elapsed = time.perf_counter() - start
    check_status(command, os.waitstatus_to_exitcode(status))
    return elapsed


def medians(commands: Sequence[Command], runs: int) -> list[float]:
    """The commands take turns, so that a drift in the machine's speed falls on all alike.

    A first round warms the caches, and is not counted.
    """
    rounds = [[seconds(command) for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:])]
