"""Random kernels whose iterations, blocks or threads may touch one element, each with the answer
that plain Python gives: the contents after a nest of loops, or whether there is a race."""

import itertools
from collections import defaultdict, namedtuple

from values import indented

NEST_SIZE, RACE_SIZE = 4096, 192


def nest(random, number):
    """Indices are mostly in place value, so that many nests are only just independent, or just not."""
    extents = [random.choice([1, 2, 3, 4, 5, 8]) for _ in range(random.randint(1, 3))]
    names = "ijk"[: len(extents)]
    steps, step = {}, random.choice([1, 1, 2])
    for axis in random.sample(range(len(extents)), len(extents)):
        steps[names[axis]] = step * random.choice([1, 1, 1, 1, -1, 0])
        step = max(1, step * extents[axis] + random.choice([0, 0, 0, 1, -1]))

    def index():
        terms = [f"{name} * {factor + (random.random() < 0.05)}" for name, factor in steps.items()]
        if random.random() < 0.1:
            terms.append(f"{random.choice(names)} {random.choice(['//', '%'])} 2")
        return " + ".join([*terms, str(NEST_SIZE // 2 + random.choice([0, 0, 0, 0, 1, -1, step]))])

    lines = [
        f"Nest[{number}, {index()}] = (Nest[{number}, {index()}] * 3 + {random.choice(names)} + 1) % 1009"
        for _ in range(random.randint(1, 2))
    ]
    for name, extent in reversed(list(zip(names, extents, strict=True))):
        lines = [f"for {name} in range({extent}):", *indented(lines)]
    written = defaultdict(lambda: 1)
    exec("\n".join(lines), {"Nest": written})
    return lines, [written[number, element] for element in range(NEST_SIZE)]


Touch = namedtuple("Touch", "block thread epoch order value")  # a read has no value


def is_race(a, b, touches, lenient):
    """The rule for a read of a value that several have written leaves room, at a barrier between a
    thread's write and its read. The lenient reading and the strict one bound it."""
    if a.block == b.block and (a.thread == b.thread or a.epoch != b.epoch):
        return False
    if a.value is None:
        a, b = b, a
    if a.value is None or a.value == b.value:
        return False
    own = [
        touch
        for touch in touches
        if touch.block == b.block and touch.value == a.value and touch.order < b.order
    ]
    if not lenient:
        own = [touch for touch in own if (touch.thread, touch.epoch) == (b.thread, b.epoch)]
    elif a.block == b.block:
        own = [touch for touch in own if touch.thread == b.thread]
    return b.value is not None or not own


def racy(random, number):
    """Returns the lines, and whether they have a race, or None if that is open."""
    on_gpu = random.random() < 0.8
    blocks, threads = random.randint(1, 3), random.choice([2, 3, 4, 8, 33]) if on_gpu else 1
    passes = random.randint(1, 2)
    lines, steps = [], []
    for step in range(random.randint(1, 5)):
        shared = on_gpu and random.random() < 0.6
        own = "t" if shared else f"b * {threads} + t"
        index = random.choice(
            [own] * 5
            + [
                f"{own} + 1",
                f"({own}) // 2",
                f"{threads - 1} - t",
                "0",
                f"{own} + k",
                f"({own}) * 2 % 9",
            ]
        )
        guard = random.choice(
            ["t >= 0"] * 4 + ["t == 0", "t % 2 == 1", "b == 0", "t < 2", "k == 1"]
        )
        value = random.choice([None, None, "7", f"{1000 * (step + 1)} + k * 200 + b * 40 + t"])
        element = f"S[{index}]" if shared else f"Race[{number}, {index}]"
        lines += [
            f"if {guard}:",
            f"    {element} = {value}" if value else f"    seen[0] = {element}",
        ]
        has_barrier = on_gpu and random.random() < 0.55
        lines += ['T.tvm_storage_sync("shared")'] * has_barrier
        steps.append(
            (
                shared,
                *(compile(text or "None", "", "eval") for text in (index, guard, value)),
                has_barrier,
            )
        )

    touches, epoch = defaultdict(list), 0
    for order, (k, (shared, index, guard, value, has_barrier)) in enumerate(
        itertools.product(range(passes), steps)
    ):
        for b, t in itertools.product(range(blocks), range(threads)):
            names = {"b": b, "t": t, "k": k}
            if eval(guard, names):
                touches[b if shared else None, eval(index, names)].append(
                    Touch(b, t, epoch, order, eval(value, names))
                )
        epoch += has_barrier
    strict, lenient = (
        any(
            is_race(a, b, some, reading)
            for some in touches.values()
            for a, b in itertools.combinations(some, 2)
        )
        for reading in (False, True)
    )

    lines = [
        'seen = T.alloc_buffer((1,), "int32", scope="local")',
        f"for k in range({passes}):",
        *indented(lines),
    ]
    if on_gpu:
        lines = [
            'S = T.alloc_buffer((64,), "int32", scope="shared")',
            f'for t in T.thread_binding({threads}, thread="threadIdx.x"):',
            *indented(lines),
        ]
        head = f'for b in T.thread_binding({blocks}, thread="blockIdx.x"):'
    else:
        lines, head = ["for t in range(1):", *indented(lines)], f"for b in T.parallel({blocks}):"
    return [head, *indented(lines)], strict if strict == lenient else None
