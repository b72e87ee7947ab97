"""Builds irc with make, and puts it among the scripts of the wheel.

utf8proc and xxHash are linked in where their static libraries are installed. The command then needs
only libc, and the wheel is tagged with the oldest glibc that has all of its symbols.
"""

from __future__ import annotations

import os
import platform
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILD = "build/wheel"

# Each library that is linked in, and the file in which Debian gives its licence.
LIBRARIES = {
    "utf8proc": Path("/usr/share/doc/libutf8proc-dev/copyright"),
    "xxhash": Path("/usr/share/doc/libxxhash-dev/copyright"),
}


def has_static_library(name: str) -> bool:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    try:
        found = subprocess.check_output([*compiler, f"-print-file-name=lib{name}.a"], text=True)
    except FileNotFoundError:
        return False  # make names the package that has the compiler
    return Path(found.strip()).is_absolute()


def platform_tag(command: Path, is_self_contained: bool) -> str:
    versions = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", command.read_bytes())]
    system = f"manylinux_2_{max(versions)}" if is_self_contained and versions else "linux"
    return f"{system}_{platform.machine()}"


class CommandHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        is_static = all(has_static_library(name) for name in LIBRARIES)
        make = ["make", "-C", self.root, f"-j{os.cpu_count() or 1}", f"BUILD={BUILD}", "LDLIBS=-s"]
        if is_static:
            make.append("LIBRARIES=" + " ".join(f"-l:lib{name}.a" for name in LIBRARIES) + " -lm")
        environment = {**os.environ, "MAKEFLAGS": ""}
        targets = [f"{BUILD}/{name}" for name in ("irc", "irc.1", "irc.bash")]
        if subprocess.run([*make, *targets], env=environment, check=False).returncode != 0:
            raise SystemExit("irc could not be built; docs/install.md lists what it needs")

        command, manual, completion = (Path(self.root, target) for target in targets)
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(command, is_static)}"
        build_data["shared_scripts"][str(command)] = "irc"
        build_data["shared_data"][str(manual)] = "share/man/man1/irc.1"
        build_data["shared_data"][str(completion)] = "share/bash-completion/completions/irc"
        for name, licence in LIBRARIES.items():
            if is_static and licence.exists():
                build_data["extra_metadata"][str(licence)] = f"{name}.copyright"
