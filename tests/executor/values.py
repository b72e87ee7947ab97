"""Random kernels in which every thread computes a value, each with numpy's answer.

A piece of a kernel is its text and a function that does the same for all threads at once.
"""

import ml_dtypes
import numpy as np

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
NARROW = ["bfloat16", "float8_e4m3fn", "float8_e5m2"]
FLOATS = ["float16", "float32", "float64", *NARROW]
DTYPES = {
    name: np.dtype(getattr(ml_dtypes if name in NARROW else np, name)) for name in INTEGERS + FLOATS
}
INPUT_SIZE, MOST_THREADS = 256, 640

ARITHMETIC = {
    "T.Add": np.add,
    "T.Sub": np.subtract,
    "T.Mul": np.multiply,
    "T.Min": lambda a, b: np.where(b < a, b, a),
    "T.Max": lambda a, b: np.where(a < b, b, a),
}
DIVISIONS = {
    "T.FloorDiv": np.floor_divide,
    "T.FloorMod": np.mod,
    "T.Div": lambda a, b: (a - np.fmod(a, b)) // b,
    "T.Mod": np.fmod,
}
BITWISE = {
    "T.bitwise_and": np.bitwise_and,
    "T.bitwise_or": np.bitwise_or,
    "T.bitwise_xor": np.bitwise_xor,
}
SHIFTS = {"T.shift_left": np.left_shift, "T.shift_right": np.right_shift}
COMPARISONS = {
    "T.LT": np.less,
    "T.LE": np.less_equal,
    "T.GT": np.greater,
    "T.GE": np.greater_equal,
    "T.EQ": np.equal,
    "T.NE": np.not_equal,
}


def make_inputs(seed):
    random = np.random.default_rng(seed)
    inputs = {}
    for name, dtype in DTYPES.items():
        if name in FLOATS:
            array = random.standard_normal(INPUT_SIZE) * 4.0 ** random.integers(-4, 4, INPUT_SIZE)
            inputs[name] = array.astype(np.float32 if name in NARROW else dtype).astype(dtype)
        else:
            array = random.integers(0, 2**64, INPUT_SIZE, np.uint64).astype(dtype)
            inputs[name] = array >> random.integers(0, 8 * dtype.itemsize, INPUT_SIZE).astype(dtype)
    return inputs


def call(name, function, *operands):
    text = f"{name}({', '.join(text for text, _ in operands)})"
    return text, lambda values: function(*(value(values) for _, value in operands))


def cast(dtype, operand):
    return f'T.Cast("{dtype}", {operand[0]})', lambda values: operand[1](values).astype(
        DTYPES[dtype]
    )


def indented(lines):
    return ["    " + line for line in lines]


class Kernel:
    def __init__(self, random, number, inputs):
        self.random, self.number, self.inputs = random, number, inputs
        self.on_gpu = random.random() < 0.6
        self.threads = random.choice(
            [1, 3, 8, 32, 32, 50, 64, 96] if self.on_gpu else [1, 5, 17, 300]
        )
        self.blocks = random.randint(1, min(6, MOST_THREADS // self.threads))
        self.count = self.blocks * self.threads
        self.names = 0
        self.indices, self.locals = ["b", "t"], []

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def pick(self, table, *operands):
        name = self.random.choice(list(table))
        return call(name, table[name], *operands)

    def constant(self, dtype, value):
        array = np.full(self.count, value, DTYPES[dtype])
        text = f"T.{dtype}({value})" if dtype not in NARROW else f'T.FloatImm("{dtype}", {value})'
        return text, lambda _: array

    def index(self, depth):
        """An int32 that is too small to overflow."""
        random = self.random
        if depth == 0 or random.random() < 0.15:
            if random.random() < 0.3:
                return self.constant("int32", random.randint(-9, 9))
            name = random.choice(self.indices)
            return name, lambda values: values[name]
        a, kind = self.index(depth - 1), random.randrange(7)
        if kind == 0:
            return call(
                "T.Mul",
                np.multiply,
                a,
                self.constant("int32", random.choice([-4, -1, 2, 3, 8, 16])),
            )
        if kind == 1:
            return self.pick(
                DIVISIONS, a, self.constant("int32", random.choice([1, 2, 3, 4, 8, 12, 16, -3]))
            )
        if kind == 2:
            return self.pick(BITWISE, a, self.constant("int32", random.choice([1, 3, 5, 7, 31])))
        if kind == 3:
            return cast("int32", self.load("uint8", a))
        return self.pick(
            {name: ARITHMETIC[name] for name in ARITHMETIC if name != "T.Mul"},
            a,
            self.index(depth - 1),
        )

    def below(self, limit, index=None):
        return call("T.FloorMod", np.mod, index or self.index(3), self.constant("int32", limit))

    def load(self, dtype, index=None):
        text, value = self.below(INPUT_SIZE, index)
        return f"In_{dtype}[{text}]", lambda values: self.inputs[dtype][value(values)]

    def condition(self, depth):
        if depth > 0 and self.random.random() < 0.3:
            table = {"T.And": np.logical_and, "T.Or": np.logical_or}
            return self.pick(table, self.condition(depth - 1), self.condition(depth - 1))
        if self.random.random() < 0.6:
            return self.pick(COMPARISONS, self.index(2), self.index(1))
        dtype = self.random.choice(list(DTYPES))
        return self.pick(COMPARISONS, self.number_of(dtype, depth), self.number_of(dtype, 0))

    def leaf(self, dtype):
        random = self.random
        names = [name for name, kind in self.locals if kind == dtype]
        if names and random.random() < 0.6:
            name = random.choice(names)
            return f"{name}[0]", lambda values: values[name]
        if dtype in INTEGERS and random.random() < 0.3:
            return cast(dtype, self.index(3))
        if dtype not in NARROW and random.random() < 0.2:
            return self.constant(
                dtype, random.randint(0, 100) if dtype in INTEGERS else random.randint(-99, 99) / 10
            )
        return self.load(dtype)

    def converted(self, dtype, depth):
        """Casts that C leaves undefined, or that numpy rounds twice, are not made."""
        source = "float32" if dtype in NARROW else self.random.choice(list(DTYPES))
        value = self.number_of(source, depth)
        if source in FLOATS and dtype in INTEGERS:
            value, zero = cast("float64", value), self.constant("float64", 0.0)
            low = self.constant("float64", 0.0 if dtype.startswith("u") else -100.0)
            inside = call(
                "T.And",
                np.logical_and,
                call("T.GE", np.greater_equal, value, low),
                call("T.LT", np.less, value, self.constant("float64", 100.0)),
            )
            value = call("T.Select", np.where, inside, value, zero)
        return cast(dtype, value)

    def number_of(self, dtype, depth):
        random = self.random
        if depth <= 0:
            return self.leaf(dtype)
        kind = random.randrange(8)
        if kind == 0:
            return self.converted(dtype, depth - 1)
        a, b = self.number_of(dtype, depth - 1), self.number_of(dtype, depth - 2)
        if kind == 1:
            return call(
                random.choice(["T.Select", "T.if_then_else"]),
                np.where,
                self.condition(depth - 2),
                a,
                b,
            )
        if kind == 2 and dtype in FLOATS:
            return call("T.Div", np.divide, a, b)
        if kind == 2:
            return self.pick(
                DIVISIONS,
                a,
                call("T.bitwise_or", np.bitwise_or, self.load(dtype), self.constant(dtype, 1)),
            )
        if kind == 3 and dtype in INTEGERS:
            return self.pick(BITWISE, a, b)
        if kind == 4 and dtype in INTEGERS:
            return self.pick(
                SHIFTS, self.load(dtype), cast(dtype, self.below(8 * DTYPES[dtype].itemsize))
            )
        return self.pick(ARITHMETIC, a, b)

    def assignment(self, name, value):
        def run(values, active):
            values[name] = np.where(active, value[1](values), values[name])

        return [f"{name}[0] = {value[0]}"], run

    def branch(self, depth, in_loop):
        text, holds = self.condition(1)
        sides = [self.body(depth - 1, in_loop), self.body(depth - 1, in_loop)]

        def run(values, active):
            taken = holds(values)
            parts = [active & taken, active & ~taken]
            for (_, side), part in zip(sides, parts, strict=True):
                side(values, part)
            active &= parts[0] | parts[1]

        return [f"if {text}:", *indented(sides[0][0]), "else:", *indented(sides[1][0])], run

    def departure(self):
        (text, holds), word = self.condition(0), self.random.choice(["break", "continue"])

        def run(values, active):
            leaving = active & holds(values)
            active &= ~leaving
            values["broken"][-1] |= leaving & (word == "break")

        return [f"if {text}:", f"    {word}"], run

    def loop(self, depth):
        name, (extent, passes) = (
            self.fresh("k"),
            self.below(self.random.randint(2, 5), self.index(1)),
        )
        self.indices.append(name)
        lines, body = self.body(depth - 1, True)
        self.indices.pop()

        def run(values, active):
            counts = passes(values)
            values["broken"].append(np.zeros(self.count, bool))
            for counter in range(counts.max()):
                values[name] = np.full(self.count, counter, np.int32)
                body(values, active & (counter < counts) & ~values["broken"][-1])
            values["broken"].pop()

        if self.random.random() < 0.7:
            return [f"for {name} in range({extent}):", *indented(lines)], run
        head = [
            f'{name}_at = T.alloc_buffer((1,), "int32", scope="local")',
            f"{name}_at[0] = 0",
            f"while {name}_at[0] < {extent}:",
        ]
        return [
            *head,
            *indented(
                [f"{name}: T.let[T.int32] = {name}_at[0]", f"{name}_at[0] = {name} + 1", *lines]
            ),
        ], run

    def exchange(self):
        """Every thread takes a value from another, through shared memory, a shuffle or a reduction."""
        random = self.random
        name, dtype = random.choice(self.locals)
        own = np.arange(self.count)
        if self.threads % 32 == 0 and random.random() < 0.5:
            distance, width = random.randint(0, 9), random.choice([8, 16, 32])
            way = random.choice(["", "_up", "_down", "_xor"])
            start = own // width * width
            source = {
                "": start + distance % width,
                "_up": own - distance,
                "_down": own + distance,
                "_xor": own ^ distance,
            }[way]
            source = np.where(
                (source >= start + width) | (way == "_up") & (source < start), own, source
            )
            line = f"{name}[0] = T.tvm_warp_shuffle{way}(T.tvm_warp_activemask(), {name}[0], {distance}, {width}, 32)"
            return [line], lambda values, _: values.update({name: values[name][source]})
        if dtype in INTEGERS and random.random() < 0.5:
            lines = [
                f'with T.attr(T.comm_reducer(lambda x, y: x + y, [T.{dtype}(0)]), "reduce_scope", 0):',
                f"    T.tvm_thread_allreduce(T.uint32(1), {name}[0], T.bool(True), {name}[0], t)",
            ]

            def reduce(values, _):
                sums = values[name].reshape(self.blocks, -1).sum(1, dtype=DTYPES[dtype])
                values[name] = np.repeat(sums, self.threads)

            return lines, reduce
        shared, (text, source) = self.fresh("S"), self.below(self.threads)
        lines = [
            f'{shared} = T.alloc_buffer(({self.threads},), "{dtype}", scope="shared")',
            f"{shared}[t] = {name}[0]",
            'T.tvm_storage_sync("shared")',
            f"{name}[0] = {shared}[{text}]",
        ]
        first = own // self.threads * self.threads
        return lines, lambda values, _: values.update({name: values[name][first + source(values)]})

    def statement(self, depth, in_loop):
        kind = self.random.randrange(8)
        if kind == 0 and depth > 0:
            return self.branch(depth, in_loop)
        if kind == 1 and depth > 0:
            return self.loop(depth)
        if kind in (2, 3) and in_loop:
            return self.departure()
        if kind in (2, 3) and depth == 2 and self.on_gpu:
            return self.exchange()
        name, dtype = self.random.choice(self.locals)
        return self.assignment(name, self.number_of(dtype, self.random.randint(1, 3)))

    def body(self, depth, in_loop):
        statements = [
            self.statement(depth, in_loop) for _ in range(self.random.randint(1, 2 + depth))
        ]

        def run(values, active):
            for _, statement in statements:
                statement(values, active)

        return [line for lines, _ in statements for line in lines], run

    def build(self):
        """Returns the lines, and what they put in this kernel's row of each Out buffer."""
        own = np.arange(self.count, dtype=np.int32)
        values = {"b": own // self.threads, "t": own % self.threads, "broken": []}
        lines = []
        for dtype in self.random.sample(list(DTYPES), 2):
            name, (text, value) = self.fresh("v"), self.number_of(dtype, 1)
            lines += [
                f'{name} = T.alloc_buffer((1,), "{dtype}", scope="local")',
                f"{name}[0] = {text}",
            ]
            values[name] = value(values)
            self.locals.append((name, dtype))
        body, run = self.body(2, False)
        run(values, np.ones(self.count, bool))
        lines += body + [
            f"Out_{dtype}[{self.number}, b * {self.threads} + t] = {name}[0]"
            for name, dtype in self.locals
        ]
        heads = [
            f'T.thread_binding({self.blocks}, thread="blockIdx.x")',
            f'T.thread_binding({self.threads}, thread="threadIdx.x")',
        ]
        if not self.on_gpu:
            heads = [
                f"T.{self.random.choice(['serial', 'parallel'])}({extent})"
                for extent in (self.blocks, self.threads)
            ]
        lines = [f"for b in {heads[0]}:", *indented([f"for t in {heads[1]}:", *indented(lines)])]
        return lines, {dtype: values[name] for name, dtype in self.locals}
