"""Writes a file for each pass that TVM runs. tilelang runs its passes through a TVM of its own."""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tvmscript_irc._command import IrcError, Verdict, bisect

# Shows that a folder was filled by `record`, and so may be emptied by it.
MARKER = ".irc-dump"


@dataclass(frozen=True)
class Dump:
    """A folder with a numbered file for each stage of a compilation."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def stages(self) -> list[Path]:
        files = self.path.glob("[0-9]*_*.tir")
        return sorted(files, key=lambda file: int(file.name.partition("_")[0]))

    def bisect(
        self,
        inputs: Mapping[str, object] | None = None,
        *,
        expect: Mapping[str, object] | None = None,
        sizes: Mapping[str, int] | None = None,
        options: Sequence[str] = (),
    ) -> Verdict:
        """As `tvmscript_irc.bisect`, on this dump."""
        if not self.stages:
            raise IrcError("no pass ran while recording; was the kernel compiled before the block?")
        return bisect(self, inputs, expect=expect, sizes=sizes, options=options)


def _empty_dump(folder: str | os.PathLike[str] | None) -> Dump:
    dump = Dump(Path(tempfile.mkdtemp(prefix="irc-dump-") if folder is None else folder).absolute())
    dump.path.mkdir(parents=True, exist_ok=True)
    marker = dump.path / MARKER
    if not marker.exists() and any(dump.path.iterdir()):
        raise IrcError(f"'{dump.path}' has other files in it; give a new or an empty folder")
    marker.touch()
    for stage in dump.stages:
        stage.unlink()
    return dump


def _import_tvm() -> Any:
    if "tvm" not in sys.modules and importlib.util.find_spec("tvm") is None:
        if importlib.util.find_spec("tilelang") is None:
            raise IrcError("recording needs TVM or tilelang, and neither is installed")
        importlib.import_module("tilelang")
    return importlib.import_module("tvm")


class _StageWriter:
    """The methods of a pass instrument."""

    def __init__(self, dump: Dump) -> None:
        self.dump = dump
        self.count = 0

    def write(self, module: Any, name: str) -> None:
        name = re.sub(r"[^\w.]", "_", name, flags=re.ASCII)[:100]
        path = self.dump.path / f"{self.count:03}_{name}.tir"
        path.write_text(module.script(), encoding="utf-8")
        self.count += 1

    def run_before_pass(self, module: Any, _info: Any) -> None:
        if self.count == 0:
            self.write(module, "input")

    def run_after_pass(self, module: Any, info: Any) -> None:
        self.write(module, str(info.name))


@contextmanager
def _in_every_context(context_class: Any, instrument: object) -> Iterator[None]:
    """tilelang makes a PassContext of its own, which would hide an instrument of an outer one."""
    construct = context_class.__init__

    def construct_instrumented(
        self: object,
        opt_level: int = 2,
        required_pass: object = None,
        disabled_pass: object = None,
        instruments: Sequence[object] | None = None,
        *more: object,
        **keywords: object,
    ) -> None:
        every = [other for other in instruments or () if other != instrument] + [instrument]
        construct(self, opt_level, required_pass, disabled_pass, every, *more, **keywords)

    context_class.__init__ = construct_instrumented
    try:
        yield
    finally:
        context_class.__init__ = construct


@contextmanager
def record(folder: str | os.PathLike[str] | None = None) -> Iterator[Dump]:
    """Records the one compilation that the block runs, into `folder` or a new temporary one.

    The folder is kept. One that an earlier recording filled is emptied first.
    """
    tvm = _import_tvm()
    dump = _empty_dump(folder)
    instrument = tvm.ir.instrument.pass_instrument(_StageWriter)(dump)
    context_class = tvm.transform.PassContext
    outer = context_class.current()
    with ExitStack() as stack:
        tilelang = sys.modules.get("tilelang")
        if tilelang and tilelang.is_cache_enabled():  # a kernel from the cache runs no pass
            tilelang.disable_cache()
            stack.callback(tilelang.enable_cache)
        stack.enter_context(_in_every_context(context_class, instrument))
        stack.enter_context(
            context_class(
                outer.opt_level,
                list(outer.required_pass),
                list(outer.disabled_pass),
                list(outer.instruments),
                dict(outer.config),
            )
        )
        yield dump
