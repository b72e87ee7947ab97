"""The kernels that the benchmark runs. The tiled product is given twice, statement for statement."""


def tiled_matmul(size: int, depth: int) -> str:
    """A block of 8 x 8 threads makes a tile of 32 x 32, through two shared tiles that are 16 deep."""
    return f"""\
@T.prim_func(s_tir=True)
def matmul(A: T.Buffer(({size * depth},), "float32"), B: T.Buffer(({depth * size},), "float32"), C: T.Buffer(({size * size},), "float32")):
    by = T.launch_thread("blockIdx.y", {size // 32})
    bx = T.launch_thread("blockIdx.x", {size // 32})
    rows = T.alloc_buffer((512,), "float32", scope="shared")
    columns = T.alloc_buffer((512,), "float32", scope="shared")
    total = T.alloc_buffer((16,), "float32", scope="local")
    ty = T.launch_thread("threadIdx.y", 8)
    tx = T.launch_thread("threadIdx.x", 8)
    for i in range(16):
        total[i] = T.float32(0.0)
    for step in range({depth // 16}):
        for i in range(8):
            at: T.let[T.int32] = i * 64 + ty * 8 + tx
            rows[at] = A[(by * 32 + at // 16) * {depth} + step * 16 + at % 16]
            columns[at] = B[(step * 16 + at // 32) * {size} + bx * 32 + at % 32]
        T.tvm_storage_sync("shared")
        for k, i, j in T.grid(16, 4, 4):
            total[i * 4 + j] = total[i * 4 + j] + rows[(ty * 4 + i) * 16 + k] * columns[k * 32 + tx * 4 + j]
        T.tvm_storage_sync("shared")
    for i, j in T.grid(4, 4):
        C[(by * 32 + ty * 4 + i) * {size} + bx * 32 + tx * 4 + j] = total[i * 4 + j]
"""


def tiled_matmul_in_opencl(size: int) -> str:
    return f"""\
kernel void matmul(global const float *A, global const float *B, global float *C) {{
    const int by = get_group_id(1), bx = get_group_id(0);
    local float rows[512], columns[512];
    float total[16];
    const int ty = get_local_id(1), tx = get_local_id(0);
    for (int i = 0; i < 16; i++)
        total[i] = 0.0f;
    for (int step = 0; step < {size // 16}; step++) {{
        for (int i = 0; i < 8; i++) {{
            const int at = i * 64 + ty * 8 + tx;
            rows[at] = A[(by * 32 + at / 16) * {size} + step * 16 + at % 16];
            columns[at] = B[(step * 16 + at / 32) * {size} + bx * 32 + at % 32];
        }}
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    total[i * 4 + j] += rows[(ty * 4 + i) * 16 + k] * columns[k * 32 + tx * 4 + j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }}
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            C[(by * 32 + ty * 4 + i) * {size} + bx * 32 + tx * 4 + j] = total[i * 4 + j];
}}
"""


def plain_matmul(size: int) -> str:
    square = f'T.Buffer(({size}, {size}), "float32")'
    return f"""\
@T.prim_func(s_tir=True)
def main(A: {square}, B: {square}, C: {square}):
    T.func_attr({{"tirx.noalias": True}})
    for i, j, k in T.grid({size}, {size}, {size}):
        with T.sblock("C"):
            vi, vj, vk = T.axis.remap("SSR", [i, j, k])
            with T.init():
                C[vi, vj] = T.float32(0.0)
            C[vi, vj] = C[vi, vj] + A[vi, vk] * B[vk, vj]
"""


def vector_sum(blocks: int) -> str:
    """One thread for each element, 256 to a block: as much memory for its work as a kernel can have."""
    vector = f'T.Buffer(({blocks * 256},), "float32")'
    return f"""\
@T.prim_func(s_tir=True)
def add(A: {vector}, B: {vector}, C: {vector}):
    block = T.launch_thread("blockIdx.x", {blocks})
    thread = T.launch_thread("threadIdx.x", 256)
    C[block * 256 + thread] = A[block * 256 + thread] + B[block * 256 + thread]
"""


def staged_matmul(size: int) -> str:
    """Scheduled for a GPU but not lowered, so that every pass of a compilation has work to do."""
    square = f'T.Buffer(({size}, {size}), "float32")'
    return f"""\
@T.prim_func(s_tir=True)
def main(A: {square}, B: {square}, C: {square}):
    row = T.sblock_alloc_buffer(({size}, {size}), "float32", scope="shared")
    for i in T.thread_binding({size}, thread="blockIdx.x"):
        for j in T.thread_binding({size}, thread="threadIdx.x"):
            for k in T.thread_binding({size}, thread="threadIdx.x"):
                with T.sblock("row"):
                    vi, vk = T.axis.remap("SS", [i, k])
                    row[vi, vk] = A[vi, vk]
            for k in range({size}):
                with T.sblock("C"):
                    vi, vj, vk = T.axis.remap("SSR", [i, j, k])
                    with T.init():
                        C[vi, vj] = T.float32(0.0)
                    C[vi, vj] = C[vi, vj] + row[vi, vk] * B[vk, vj]
"""
