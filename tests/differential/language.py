"""Puts generated expressions and calls to Apache TVM and to irc, and compares what they make.

Each case is a kernel of one statement. TVM reads it, and also reads what `irc fmt` makes of it; the
two must be structurally equal. A case that TVM refuses says nothing. One that irc refuses, or
changes the meaning of, is a failure unless it is among the differences in docs/language.md.

    python tests/differential/language.py build/irc [--count N] [--seed N]
"""

import argparse
import collections
import inspect
import random
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tvm
import tvm_ffi
from tvm.script import relax as R
from tvm.script import tirx as T
from tvm.tirx import PrimFunc

# What every case imports. Relax's parser changes how TVM types the number in `x < 1` once it is
# loaded, as it is in most programs.
IMPORT = """from tvm.backend.cuda.tile_primitive.tma_utils import mma_shared_layout
from tvm.script import tirx as T
from tvm.tirx.layout import laneid, tcgen05_atom_layout, tmem_datapath_layout, warpid
from tvm.tirx.layout import Axis, wg_local_layout

"""
NAMES: dict[str, object] = {"function": R.function}
exec(IMPORT, NAMES)

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64", "float8_e4m3fn"]
VECTORS = ["int32x4", "float32x4", "float16x4"]
DTYPES = ["bool", *INTEGERS, *FLOATS]

OPERATORS = ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">",
             ">=", "and", "or"]  # fmt: skip
UNARY = ["abs", "bitwise_not", "ceil", "clz", "exp", "fabs", "floor", "isfinite", "isinf", "isnan",
         "likely", "log", "nearbyint", "popcount", "round", "rsqrt", "sigmoid", "sqrt", "tanh",
         "trunc", "Not"]  # fmt: skip
BINARY = ["atan2", "bitwise_and", "bitwise_or", "bitwise_xor", "ceildiv", "copysign", "floordiv",
          "floormod", "fmod", "hypot", "max", "min", "pow", "shift_left", "shift_right", "truncdiv",
          "truncmod", "Add", "Div", "FloorMod", "LT", "Max", "Mul", "And"]  # fmt: skip

# What a function is given, by the name of its parameter. Any other gets each of OTHER_ARGUMENTS.
ARGUMENTS = {
    "dtype": '"float32"',
    "cond": "bool_",
    "condition": "bool_",
    "pred": "bool_",
    "func_name": '"g"',
    "storage_scope": '"shared"',
    "extents": "[4]",
    "shape": "(4,)",
    "source_code": '"void g();"',
}
OTHER_ARGUMENTS = ["int32_", "float32_", "pointer", "3", "A[0, 1]", "A[0:2, 0:4]"]

# Parts of the builder that are no calls of the language, or that open a scope.
NOT_CALLS = re.compile(r"^(_|[A-Z]\w*(Frame|Type|Expr|Stmt|Var)$)|^(arg|func_\w+|prim_func|jit)$")

METHODS = [
    "{buffer}.elem_offset_of([{index}, 1])",
    "{buffer}.elem_offset_of([{index}, 1], inner=False)",
    "{buffer}.byte_offset_of([1, {index}])",
    "{buffer}.byte_offset_of([1, {index}], inner=False)",
    "{buffer}.byte_offset",
    "{buffer}.ptr_to([{index}, 0])",
    '{buffer}.access_ptr("r", offset={index})',
    '{buffer}.access_ptr("rw", extent={index})',
    "{buffer}.vload([0, {index}])",
    "{buffer}[{index}, 0:4] + {buffer}[0, {index}:{index} + 8:2]",
]
BUFFERS = ["A", "Shifted", "Strided", "Wide", "Narrow"]

HEAD = """@T.prim_func
def {name}(A: T.Buffer((8, 16), "float32"), Strided: T.Buffer((8, 16), "int8", strides=(32, 1)), \
Wide: T.Buffer((T.int64(8), T.int64(16)), "float16"), Narrow: T.Buffer((8, 16), "int4"), \
pointer: T.handle, {scalars}):
    Shifted = T.decl_buffer((4, 16), "float32", data=A.data, elem_offset=16)
"""
LAID_OUT = {
    "Tiled": "T.TileLayout(T.S[(2, 4, 4, 4):(64, 4, 16, 1)])",
    "Swizzled": "T.ComposeLayout(2, 2, 2, T.TileLayout(T.S[(8, 16):(16, 1)]))",
}


PATIENCE = 2  # seconds: TVM never stops iterating over a region that is given as a list

# The differences that docs/language.md lists: a pattern for the case, and one for the complaint.
DELIBERATE = [
    (r"Wide\.(elem|byte)_offset_of", r"irc makes x: T.let\[T.int64\]"),
    (r"\.access_ptr\(", r"TVM makes x: T.let\[T.handle\] ="),
    (r"\+ 8\)\.(un)?pack\(", r"irc makes"),
    (r"\.pack\(", r"cannot work out"),
    (r"T\.clz\(.*x4_", r"^irc"),
    (r"%|mod\(", r"division by zero"),
    (r'max_value\("uint64"\)', r"irc makes .*large_uint_imm"),
    (r"x4_", r"irc makes .*boolx4.*\(.* [<>=!]=? .*\) [<>=!]"),
    (r"^T\.(Break|Continue)\(", r"_loop\(\)"),
    # TVM does not check these arguments, or what a statement is.
    (r"^T\.(?!tile).*A\[0:2, 0:4\]|^T\.tile\.reduce_negate\(A", r"irc refuses"),
    (r"^T\.masked_", r"irc refuses"),
    (r"^T\.wg_reg_tile", r"must be an integer"),
    (r"^T\.(parallel|serial|unroll|vectorized)\(", r"found a loop"),
]


def leaf(dice: random.Random, family: list[str]) -> str:
    dtype = dice.choice(family if dice.random() < 0.9 else DTYPES + VECTORS)
    number = dice.choice(
        ["0.0", "1.0", "0.5", "-2.5"] if "float" in dtype else ["0", "1", "2", "3", "7", "100"]
    )
    roll = dice.random()
    if roll < 0.55 or dtype in VECTORS:
        return f"{dtype}_"
    if dtype == "bool":
        return dice.choice(["True", "False", "T.bool(True)", "T.bool(False)"])
    if dtype.startswith("int") and dice.random() < 0.2:
        number = f"-{number}"
    return f"T.{dtype}({number})" if roll < 0.8 else number


def expression(dice: random.Random, family: list[str], depth: int) -> str:
    def part() -> str:
        return expression(dice, family, depth - 1) if depth > 1 else leaf(dice, family)

    roll = dice.random()
    if roll < 0.45:
        return f"({part()} {dice.choice(OPERATORS)} {part()})"
    if roll < 0.7:
        return f"T.{dice.choice(BINARY)}({part()}, {part()})"
    if roll < 0.82:
        return f"T.{dice.choice(UNARY)}({part()})"
    dtype = dice.choice(DTYPES)
    return dice.choice(
        [
            f"({dice.choice(['-', '~', 'not '])}{part()})",
            f'T.cast({part()}, "{dtype}")',
            f'T.Cast("{dtype}", {part()})',
            f"T.{dtype}({part()})",
            f'T.reinterpret("{dtype}", {part()})',
            f"T.if_then_else(bool_, {part()}, {part()})",
            f"T.Select(bool_, {part()}, {part()})",
            f"({part()} if bool_ else {part()})",
            f'T.{dice.choice(["min_value", "max_value"])}("{dtype}")',
        ]
    )


def expressions(dice: random.Random, count: int) -> Iterator[str]:
    for _ in range(count):
        family = dice.choice([INTEGERS, FLOATS, DTYPES, [dice.choice(DTYPES)]])
        yield bound(expression(dice, family, dice.choice([1, 1, 2])))


def bound(value: str) -> str:
    """A binding shows the type of the value, too."""
    return f"x: T.let = {value}\n    T.evaluate(x)"


def methods() -> Iterator[str]:
    for method in METHODS:
        for buffer in BUFFERS:
            for index in ["2", "int32_", "int64_"]:
                yield bound(method.format(buffer=buffer, index=index))


def view_step(dice: random.Random, shape: list[int]) -> tuple[str, list[int]]:
    """One method that makes a view of a buffer of this shape, and the shape of the result."""
    axis = dice.randrange(len(shape))
    before, extent, after = shape[:axis], shape[axis], shape[axis + 1 :]
    part = dice.choice([n for n in (1, 2, 4, 8) if extent % n == 0])
    skip, pick = ":, " * axis, dice.choice([str(dice.randrange(part)), "int32_"])
    order = dice.sample(range(len(shape)), len(shape))
    names = [f"a{i}" for i in range(len(shape))]
    split = " ".join([*names[:axis], f"(p {names[axis]})", *names[axis + 1 :]])
    start = dice.randrange(0, extent, part)
    cut = [*before, extent // part, *after]
    return dice.choice(
        [
            (
                f".view({', '.join(map(str, [*before, part, -1, *after]))})",
                [*before, part, *cut[axis:]],
            ),
            (f".permute({', '.join(map(str, order))})", [shape[i] for i in order]),
            (f'.rearrange("{split} -> {" ".join(names)} p", p={part})', [*cut, part]),
            (f".sub[{skip}{start}:{start + part}]", [*before, part, *after]),
            (f".sub[{skip}{pick if part > 1 else 0}::{part}]", cut if part > 1 else shape),
            (f".tile({axis}, ({part}, {extent // part}))[{pick}, :]", cut),
            (f".tile(({axis}, (1, {part}, {extent // part})))[:, {pick}, :]", cut),
        ]
    )


def views(dice: random.Random, count: int) -> Iterator[str]:
    for _ in range(count):
        shape, view = [8, 16], dice.choice(["A", "Tiled", "Swizzled"])
        for _ in range(dice.choice([1, 1, 2, 3])):
            step, shape = view_step(dice, shape)
            view += step
        counts = [dice.choice([None, *(n for n in (2, 4) if extent % n == 0)]) for extent in shape]
        picks = ", ".join(dice.choice(["1", "int32_"]) if n else ":" for n in counts)
        # TVM cannot read back a region of one element.
        is_point = all(extent == (n or 1) for extent, n in zip(shape, counts))
        region = "V" if is_point else f"V.chunk({counts})[{picks}]"
        yield f"V = {view}\n    T.tile.zero({region})"


def tile_layout(dice: random.Random, shape: tuple[int, int]) -> str:
    extents = []
    for extent in shape:
        part = dice.choice([n for n in (1, 2, 4) if extent % n == 0])
        extents += [extent] if part == 1 else [part, extent // part]
    strides = [dice.choice(["1", "2", "4", "8", "16", "64", "1 @ laneid"]) for _ in extents]
    strides[-1] = dice.choice(["1", strides[-1]])
    extra = dice.choice(["", "", " + 8", " + T.R[2:1 @ warpid]"])
    return f"T.TileLayout(T.S[{tuple(extents)}:({', '.join(strides)})]{extra})"


def layout_of(dice: random.Random) -> str:
    def shape() -> tuple[int, int]:
        return dice.choice([2, 4, 8]), dice.choice([2, 4, 8, 16])

    inner, outer = shape(), shape()
    tile = tile_layout(dice, inner)
    starts = [dice.randrange(extent) for extent in inner]
    region = [(start, dice.randint(start + 1, extent)) for start, extent in zip(starts, inner)]
    dtype = dice.choice(["float16", "float32", "int8"])
    matrix = (dice.choice([64, 128]), dice.choice([64, 128, 256]))
    return dice.choice(
        [
            f"{tile}.{dice.choice(['canonicalize()', 'storage()', 'pack(2)', 'unpack(4)'])}",
            f"{tile}.tile({tile_layout(dice, outer)}, {outer}, {inner})",
            f"{tile}.direct_sum({tile_layout(dice, outer)}, {outer}, {inner})",
            f"{tile}.tile_to({(inner[0] * outer[0], inner[1] * outer[1])}, {inner})",
            f"{tile}.slice({inner}, {region})",
            f'mma_shared_layout("{dtype}", {dice.randrange(4)}, {matrix})',
            f'tmem_datapath_layout("{dice.choice("ABCDEFG")}", {dice.choice([32, 64, 128])}, 64)',
            f'tcgen05_atom_layout("{dice.choice(["32x32b", "16x64b", "16x128b", "16x256b"])}", '
            f'{matrix}, "{dtype}")',
            f"wg_local_layout({matrix[1]})",
            f'T.TileLayout.trainium("{dice.choice(["PF", "FP"])}", {(matrix[1], matrix[0] * 8)}, '
            f"{dice.choice([True, False])})",
        ]
    )


def layouts(dice: random.Random, count: int) -> Iterator[str]:
    yield 'V = T.alloc_cast_frag(T.wg_reg_tile(8), "float16")'
    for instruction in ["32x32b", "16x64b", "16x256b"]:
        yield f'V = T.alloc_tcgen05_ldst_frag("{instruction}", (128, 32), "float16")'
    for _ in range(count):
        yield f"L = T.meta_var({layout_of(dice)})\n    V = T.alloc_local((L.size(), 1), layout=L)"


def functions(space: object, path: str) -> Iterator[tuple[str, inspect.Signature]]:
    for name in sorted(dir(space)):
        member = getattr(space, name, None)
        if NOT_CALLS.search(name) or inspect.isclass(member):
            continue
        if path == "T" and name in ("cuda", "metal", "nki", "nvshmem", "tile", "webgpu"):
            yield from functions(member, f"T.{name}")
        elif callable(member):
            try:
                yield f"{path}.{name}", inspect.signature(getattr(member, "_fn", member))
            except (TypeError, ValueError):
                continue


def calls() -> Iterator[str]:
    """Each function of the wheel, by position and by keyword, with the parameters that it has."""
    for path, signature in functions(T, "T"):
        needed = [
            parameter.name
            for parameter in signature.parameters.values()
            if parameter.default is parameter.empty
            and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            and parameter.name != "scope"
        ]
        for other in OTHER_ARGUMENTS:
            given = [ARGUMENTS.get(name, other) for name in needed]
            yield f"{path}({', '.join(given)})"
            yield f"{path}({', '.join(f'{n}={v}' for n, v in zip(needed, given))})"


def kernel(name: str, statement: str) -> str:
    used = [dtype for dtype in DTYPES + VECTORS if re.search(rf"\b{dtype}_(?!e)", statement)]
    scalars = ", ".join(f"{dtype}_: T.{dtype}" for dtype in used)
    lines = [
        f'{buffer} = T.alloc_shared((8, 16), "float32", layout={layout})'
        for buffer, layout in LAID_OUT.items()
        if buffer in statement
    ]
    body = "".join(f"    {line}\n" for line in [*lines, statement])
    return HEAD.format(name=name, scalars=scalars) + body


def give_up(*_: object) -> None:
    raise TimeoutError


def read_with_tvm(text: str) -> PrimFunc | None:
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        return tvm.script.from_source(text, NAMES)
    except Exception:  # TVM refuses with errors of many classes
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@dataclass
class Reading:
    """What irc makes of one kernel."""

    printed: str | None  # by `irc fmt`, unless it refuses
    error: str | None
    rewritten: str  # the kernel after `irc fmt -w`, which leaves it if it cannot do better


def read_with_irc(irc: Path, texts: dict[str, str]) -> dict[str, Reading]:
    release = ".".join(tvm.__version__.split(".")[:2])
    command = [irc, "fmt", f"--dialect={release}", f"--to={release}"]
    command += [f"{name}.py" for name in texts]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, f"{name}.py").write_text(IMPORT + text)
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        subprocess.run([*command, "-w"], cwd=folder, capture_output=True, check=False)
        rewritten = kernels_in("".join(path.read_text() for path in Path(folder).iterdir()))
    printed = kernels_in(done.stdout)
    errors = dict(reversed(re.findall(r"^(\w+)\.py:[\d:]* error: (.*)", done.stderr, re.MULTILINE)))
    return {name: Reading(printed.get(name), errors.get(name), rewritten[name]) for name in texts}


def kernels_in(text: str) -> dict[str, str]:
    kernels = re.finditer(r"^@T.prim_func.*\ndef (\w+).*\n(?:    .*\n)*", text, re.MULTILINE)
    return {found[1]: found[0] for found in kernels}


def means(text: str, expected: PrimFunc) -> bool:
    found = read_with_tvm(text)
    return found is not None and tvm_ffi.structural_equal(expected, found)


def body_of(text: str) -> str:
    """The lines that follow those which every case starts with."""
    lines = text.partition("elem_offset=16)\n")[2].splitlines()
    return "; ".join(line.strip() for line in lines if line != "    T.evaluate(x)")


def complaint_about(text: str, expected: PrimFunc, reading: Reading) -> str | None:
    if reading.rewritten != text and not means(reading.rewritten, expected):
        return f"fmt -w breaks it: {body_of(reading.rewritten)}"
    if reading.printed is None:
        return f"irc refuses it: {reading.error}"
    if reading.printed == reading.rewritten or means(reading.printed, expected):
        return None
    try:
        script = expected.script()
    except tvm.error.InternalError:
        script = ""
    # TVM cannot read all of its own text, and reads some of it as another program.
    ours, theirs, reread = body_of(reading.printed), body_of(script), read_with_tvm(script)
    if ours == theirs or (reread is not None and means(reading.printed, reread)):
        return None
    return f"irc makes {ours}\n    TVM makes {theirs or 'what it cannot print'}"


def is_deliberate(statement: str, complaint: str) -> bool:
    return any(
        re.search(case, statement) and re.search(words, complaint) for case, words in DELIBERATE
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("irc", type=Path)
    parser.add_argument("--count", type=int, default=3000, help="of generated expressions")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["expressions", "methods", "views", "layouts", "calls"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, give_up)

    suites = {
        "expressions": expressions(random.Random(options.seed), options.count),
        "methods": methods(),
        "views": views(random.Random(options.seed), options.count // 5),
        "layouts": layouts(random.Random(options.seed), options.count // 3),
        "calls": calls(),
    }
    failures = 0
    for suite, statements in suites.items():
        if options.only not in (None, suite):
            continue
        cases = {f"k{i}": text for i, text in enumerate(dict.fromkeys(statements))}
        texts = {name: kernel(name, statement) for name, statement in cases.items()}
        read = {name: read_with_tvm(text) for name, text in texts.items()}
        texts = {name: text for name, text in texts.items() if read[name] is not None}
        readings = read_with_irc(options.irc.resolve(), texts)
        tally = collections.Counter({"that TVM refuses": len(cases) - len(texts)})
        for name in texts:
            complaint = complaint_about(texts[name], read[name], readings[name])
            if complaint is None:
                tally["alike"] += 1
            elif is_deliberate(cases[name], complaint):
                tally["that differ on purpose"] += 1
            else:
                tally["WRONG"] += 1
                print(f"{cases[name].splitlines()[0]}\n    {complaint}")
        print(f"{suite}: {', '.join(f'{n} {kind}' for kind, n in tally.most_common())}")
        failures += tally["WRONG"] + (tally["alike"] == 0)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
