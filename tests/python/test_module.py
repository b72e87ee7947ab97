import os
import subprocess
import sys

import pytest

STAGE = """\
@T.prim_func
def main(A: T.Buffer((4,), "int32"), B: T.Buffer((4,), "int32"), k: T.int32):
    for i in range(4):
        B[i] = A[i] {} k
"""

BISECT = """
import sys, numpy, tvmscript_irc as irc
assert "tvm" not in sys.modules
a = numpy.arange(4, dtype="int32")
bad = irc.bisect("dump", {"A": a, "k": 3})
assert (bad.found, bad.first_bad_stage) == (True, "2_Fold.tir"), bad
assert "first bad stage" in str(bad)
sound = irc.bisect("dump", {"A": a, "k": numpy.int32(0)}, expect={"B": a})
assert (sound.found, sound.first_bad_stage) == (False, None), sound
assert irc.bisect("dump", {"A": a, "k": 0}, expect={"B": a + 1}).found
for refused, reason in [(lambda: irc.bisect("dump", {"A": a * 0.5}), "float64"),
                        (lambda: irc.record().__enter__(), "neither is installed")]:
    try:
        refused()
    except irc.IrcError as error:
        assert reason in str(error), error
    else:
        raise AssertionError(reason)
"""

# A real compilation is sound, and a pass that is wrong on purpose is named.
RECORD = """
import importlib.util, os, tvmscript_irc as irc
if importlib.util.find_spec("tilelang"):
    import tilelang, tilelang.language as T, tvm

    @T.prim_func
    def main(A: T.Tensor((64,), "float32"), B: T.Tensor((64,), "float32")):
        with T.Kernel(2, threads=32) as b:
            for i in T.Parallel(32):
                B[b * 32 + i] = A[b * 32 + i] * 2

    def build():
        with tvm.transform.PassContext(opt_level=3), tvm.target.Target({"kind": "cuda", "arch": "sm_80"}) as target:
            tilelang.lower(main, target=target)
else:
    import tvm
    from tvm.script import tirx as T

    @T.prim_func(s_tir=True)
    def main(A: T.Buffer((64,), "float32"), B: T.Buffer((64,), "float32")):
        for i in range(64):
            B[i] = A[i] * T.float32(2)

    def build():
        tvm.compile(main, target="llvm")

@tvm.transform.module_pass(opt_level=0, name="Spoil")
def spoil(module, context):
    return tvm.script.from_source(module.script().replace("(2.0)", "(3.0)"))

with irc.record("dump") as dump:
    build()
assert len(dump.stages) > 20 and dump.stages[0].name == "000_input.tir"
verdict = dump.bisect()
assert not verdict.found, verdict

if "tilelang" not in globals():
    with irc.record("dump") as dump, tvm.transform.PassContext(opt_level=3):
        spoil(tvm.IRModule({"main": main}))
    assert len(dump.stages) == 2
    assert dump.bisect().first_bad_stage == "001_Spoil.tir"
assert not tvm.transform.PassContext().instruments

try:
    irc.record(".").__enter__()
except irc.IrcError:
    assert os.path.exists("script.py")
else:
    raise AssertionError("a folder of other files was taken")
"""


def run_script(python, text, folder, **environment):
    (folder / "script.py").write_text(text)
    subprocess.run([python, "script.py"], cwd=folder, env=os.environ | environment, check=True)


def test_bisect_takes_arrays_and_numbers(install, wheel, tmp_path):
    (tmp_path / "dump").mkdir()
    for name, operator in [("0_input", "+"), ("1_Simplify", "+"), ("2_Fold", "-")]:
        (tmp_path / f"dump/{name}.tir").write_text(STAGE.format(operator))
    run_script(install(wheel, "numpy") / "python", BISECT, tmp_path)


@pytest.mark.parametrize("python", os.environ.get("COMPILERS", "").split())
def test_a_compilation_is_recorded(python, wheel, tmp_path):
    prefix = tmp_path / "prefix"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--prefix", prefix, wheel], check=True
    )
    (packages,) = prefix.glob("**/site-packages")
    run_script(python, RECORD, tmp_path, PYTHONPATH=str(packages))
