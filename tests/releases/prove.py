"""Holds `irc --to=RELEASE` against that release of TVM, which must be importable.

    prove.py IRC RELEASE [--command COMMAND] FILE...

Each file goes through `fmt`, `lower` and `fmt --migrate`. What irc does not refuse by name must
pass three steps:

1. TVM reads what irc wrote.
2. What TVM then prints is, to `irc diff`, the program that irc wrote: TVM understood it as irc did.
3. irc writes that printed text for the release again, and TVM finds the result structurally equal
   to what it printed from.

A file in a folder that is named for the release was written for it. TVM must find what `irc fmt`
makes of it equal to the file itself.
"""

import argparse
import collections
import contextlib
import importlib
import io
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


class Failure(Exception):
    """A step that did not hold: its name, and the details."""


class Prover:
    """Takes one file after another through the steps."""

    def __init__(self, irc: str, release: str) -> None:
        self.irc, self.release = irc, release
        self.script = importlib.import_module(
            "tvm_tirx.script" if release == "next" else "tvm.script"
        )
        self.equality = importlib.import_module("tvm.ir" if release == "0.23" else "tvm_ffi")

    def run(self, *arguments: str, text: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.irc, *arguments], input=text, text=True, capture_output=True, check=False
        )

    def read(self, text: str, step: str) -> Any:
        names = {"T": self.script.tirx} if self.release == "next" else None
        if self.release in ("0.26", "0.27"):
            names = {
                "T": self.script.tirx,
                "I": self.script.ir,
                "Axis": importlib.import_module("tvm.tirx.layout").Axis,
            }
        try:
            with contextlib.redirect_stderr(io.StringIO()):
                return self.script.from_source(text, names, check_well_formed=False)
        except Exception as error:  # TVM's reader raises whatever the script does
            raise Failure(step, f"{str(error)[-600:]}") from None

    def expect_same_to_irc(self, written: str, printed: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "written").write_text(written)
            done = self.run(
                "diff", f"--dialect={self.release}", f"{folder}/written", "-", text=printed
            )
        if done.returncode:
            raise Failure("TVM reads something else", done.stdout + done.stderr)

    def expect_same_to_tvm(self, program: Any, text: str, step: str) -> None:
        if not self.equality.structural_equal(program, self.read(text, step), True):
            raise Failure(step, text)

    def prove(self, command: str, path: str) -> str:
        done = self.run(*command.split(), f"--to={self.release}", path)
        if "cannot be written for TVM" in done.stderr or "is left as it is" in done.stderr:
            return "refused"
        if done.returncode:
            raise Failure("irc fails", done.stderr)
        if "--migrate" in command and done.stdout == Path(path).read_text():
            return "unchanged"
        program = self.read(done.stdout, "TVM cannot read it")
        printed = program.script()
        self.expect_same_to_irc(done.stdout, printed)
        again = self.run("fmt", f"--dialect={self.release}", f"--to={self.release}", text=printed)
        self.expect_same_to_tvm(program, again.stdout, "the way back differs")
        if command == "fmt" and Path(path).parent.name == self.release:
            self.expect_same_to_tvm(program, Path(path).read_text(), "it differs from the file")
        return "proved"


def prove_all(prover: Prover, command: str, files: list[str]) -> bool:
    counts: collections.Counter[str] = collections.Counter()
    for path in files:
        try:
            counts[prover.prove(command, path)] += 1
        except Failure as failure:
            counts["failed"] += 1
            print(f"{path}: {failure.args[0]}\n{failure.args[1]}")
    summary = ", ".join(f"{count} {what}" for what, count in counts.items())
    print(f"{command} --to={prover.release}: {summary}")
    return counts["failed"] == 0 and counts["proved"] > 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("irc")
    parser.add_argument("release")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--command", action="append", help="only this one")
    options = parser.parse_args()
    prover = Prover(options.irc, options.release)
    commands = options.command or ["fmt", "lower", "fmt --migrate"]
    results = [prove_all(prover, command, options.files) for command in commands]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
