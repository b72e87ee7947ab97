"""The benchmark's inputs: seeded kernels, and programs that grow along one dimension each."""

import random
from collections.abc import Callable, Sequence

HEADER = "# from tvm.script import ir as I\n# from tvm.script import tirx as T\n\n"


def matmul(name: str, rng: random.Random) -> str:
    """A matrix product on a GPU, with a shared stage."""
    m, n, k = (32 * rng.randint(2, 64) for _ in range(3))
    return f"""\
@T.prim_func(s_tir=True)
def {name}(A: T.Buffer(({m}, {k}), "float16"), B: T.Buffer(({k}, {n}), "float16"), C: T.Buffer(({m}, {n}), "float32")):
    T.func_attr({{"tirx.noalias": True}})
    # with T.sblock("root"):
    A_shared = T.sblock_alloc_buffer(({m}, {k}), "float16", scope="shared")
    for i_j_0 in T.thread_binding({m * n // 32}, thread="blockIdx.x"):
        for j_1 in T.thread_binding(32, thread="threadIdx.x"):
            for k_0 in range({k // 32}):
                for ax0 in T.thread_binding(32, thread="threadIdx.x"):
                    with T.sblock("stage"):
                        v0 = T.axis.spatial({m}, i_j_0 // {n // 32})
                        v1 = T.axis.spatial({k}, k_0 * 32 + ax0)
                        T.reads(A[v0, v1])
                        T.writes(A_shared[v0, v1])
                        A_shared[v0, v1] = A[v0, v1]
                for k_1 in range(32):
                    with T.sblock("update"):
                        vi = T.axis.spatial({m}, i_j_0 // {n // 32})
                        vj = T.axis.spatial({n}, i_j_0 % {n // 32} * 32 + j_1)
                        vk = T.axis.reduce({k}, k_0 * 32 + k_1)
                        T.reads(A_shared[vi, vk], B[vk, vj])
                        T.writes(C[vi, vj])
                        with T.init():
                            C[vi, vj] = T.float32(0.0)
                        C[vi, vj] = C[vi, vj] + T.Cast("float32", A_shared[vi, vk]) * T.Cast("float32", B[vk, vj])
"""


def pooling(name: str, rng: random.Random) -> str:
    """Padded max pooling, with int64 sizes."""
    c, h = (f"T.int64({rng.randint(2, 256)})" for _ in range(2))
    one = "T.int64(1)"
    return f"""\
@T.prim_func(s_tir=True)
def {name}(X: T.Buffer(({c}, {h}, {h}), "float32"), Y: T.Buffer(({c}, {h}, {h}), "float32")):
    # with T.sblock("root"):
    for c, y, x, dy in T.grid({c}, {h}, {h}, T.int64(2)):
        with T.sblock("pool"):
            vc, vy, vx, vdy = T.axis.remap("SSSR", [c, y, x, dy])
            T.reads(X[vc, vy + vdy - {one}, vx])
            T.writes(Y[vc, vy, vx])
            with T.init():
                Y[vc, vy, vx] = T.float32(-65504.0)
            Y[vc, vy, vx] = T.max(Y[vc, vy, vx], T.if_then_else({one} <= vy + vdy, X[vc, vy + vdy - {one}, vx], T.float32(0.0)))
"""


def transpose(name: str, rng: random.Random) -> str:
    """A copy through a swizzled tile."""
    rows = 8 * rng.randint(1, 16)
    return f"""\
@T.prim_func
def {name}(A: T.Buffer(({rows}, 64), "float16"), B: T.Buffer((64, {rows}), "float16")):
    S = T.alloc_shared(({rows}, 64), "float16", layout=T.ComposeLayout(3, 3, 3, T.TileLayout(T.S[({rows}, 64):(64, 1)])))
    for i, j in T.grid({rows}, 64):
        S[i, j] = A[i, j]
    for t in range({rows * 64}):
        B[t // {rows}, t % {rows}] = S[t % {rows}, t // {rows}]
"""


def module(
    count: int, kinds: Sequence[Callable[[str, random.Random], str]] = (matmul, pooling, transpose)
) -> str:
    rng = random.Random(1)
    functions = [rng.choice(kinds)(f"f{i:07}", rng) for i in range(count)]
    lines = "\n".join(functions).splitlines(keepends=True)
    body = "".join("    " + line if line.strip() else line for line in lines)
    return f"{HEADER}@I.ir_module\nclass Module:\n{body}"


def small_kernel() -> str:
    """About twenty lines."""
    return matmul("matmul", random.Random(1))


def kernel(body: str) -> str:
    return f'@T.prim_func\ndef f(A: T.Buffer((64, 64), "int32"), n: T.int32):\n{body}'


def statements(count: int) -> str:
    return kernel("".join(f"    A[{i % 64}, n] = A[n, {i % 61}] + {i}\n" for i in range(count)))


def buffers(count: int) -> str:
    line = '    B{0} = T.alloc_buffer((4, 8), "int32")\n    B{0}[1, n] = n\n'
    return kernel("".join(line.format(i) for i in range(count)))


def namesakes(count: int) -> str:
    return kernel("    x: T.let[T.int32] = n + 1\n    A[x, n] = x\n" * count)


def terms(count: int) -> str:
    """Each statement has one index of `count` terms; there are several, to outweigh start-up."""
    index = " + ".join(f"n // {i + 2}" for i in range(count))
    return kernel(f"    A[1, {index}] = 0\n" * 20)


def comments(count: int) -> str:
    return kernel("".join(f"    # above {i}\n    A[0, n] = 0  # beside\n" for i in range(count)))


# What grows, how it is made, and the smaller of the two sizes.
GROWTH: list[tuple[str, Callable[[int], str], int]] = [
    ("functions", module, 1000),
    ("statements", statements, 10000),
    ("buffers", buffers, 5000),
    ("variables of one name", namesakes, 10000),
    ("terms of an index", terms, 900),
    ("comments", comments, 10000),
]
