"""Runs the irc that was installed with this module."""

from __future__ import annotations

import importlib
import importlib.metadata
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

CULPRIT = "first bad stage: "


class IrcError(RuntimeError):
    """irc could not give an answer. The message says why."""


@dataclass(frozen=True)
class Verdict:
    """What `irc bisect` found. It prints as the command's own report."""

    found: bool
    """Whether there is a bad stage, or a finding in the kernel itself."""

    first_bad_stage: str | None
    """The stage that the report blames, or None."""

    report: str

    def __str__(self) -> str:
        return self.report


def find_irc() -> Path:
    """The path of the command, whether or not its folder is on PATH."""
    for file in importlib.metadata.files("tvmscript-irc") or ():
        if file.parts[-2:] == ("bin", "irc"):
            return Path(file.locate()).resolve()
    raise IrcError("the package tvmscript-irc was installed without its command")


def _assignment(name: str, value: object, scratch: Path) -> str:
    """NAME=VALUE for a number or a path. An array is first written into `scratch`."""
    if isinstance(value, (str, os.PathLike)):
        return f"{name}={os.fspath(value)}"
    if isinstance(value, (int, float)):
        return f"{name}={int(value) if isinstance(value, int) else float(value)}"
    numpy = importlib.import_module("numpy")
    to_numpy = getattr(value, "numpy", None)  # a tensor of TVM's or of torch's
    array = numpy.asarray(to_numpy() if to_numpy else value)
    if isinstance(value, numpy.generic):
        return _assignment(name, array.item(), scratch)
    with tempfile.NamedTemporaryFile(suffix=".npy", dir=scratch, delete=False) as file:
        numpy.save(file, array, allow_pickle=False)
    return f"{name}={file.name}"


def bisect(
    dump: str | os.PathLike[str],
    inputs: Mapping[str, object] | None = None,
    *,
    expect: Mapping[str, object] | None = None,
    sizes: Mapping[str, int] | None = None,
    options: Sequence[str] = (),
) -> Verdict:
    """Runs `irc bisect` on a folder of stages or on a log.

    `inputs` and `expect` map parameters to numbers, arrays or the paths of .npy files; irc makes up
    the inputs that are left out. `sizes` fixes symbolic sizes, and `options` go to the command as
    they are. Raises IrcError where the command exits with 2.
    """
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        command = [str(find_irc()), "bisect", *options]
        command += [f"-D{name}={size}" for name, size in (sizes or {}).items()]
        command += [f"--expect={_assignment(*item, scratch)}" for item in (expect or {}).items()]
        command += ["--", os.fspath(dump)]
        command += [_assignment(*item, scratch) for item in (inputs or {}).items()]
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    report = done.stdout.rstrip("\n")
    if done.returncode not in (0, 1):
        raise IrcError(report or f"irc ended with status {done.returncode}")
    blamed = (line[len(CULPRIT) :] for line in report.splitlines() if line.startswith(CULPRIT))
    return Verdict(done.returncode == 1, next(blamed, None), report)
