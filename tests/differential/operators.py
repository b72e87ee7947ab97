"""Puts generated Python expressions to irc and to the CPython that runs this script.

Each is evaluated as a constant of a file and in a kernel, and handed to a call that irc carries, so
that the printed kernel shows its value. irc may refuse an expression. It may not give another
answer than CPython's, nor any answer where CPython raises.
"""

import argparse
import functools
import math
import random
import re
import subprocess
import sys
import types
import warnings
from collections import Counter
from collections.abc import Callable

BATCH = 20  # irc reports no more errors than this for one file

INTEGERS = [0, 1, 2, 3, 7, -1, -3, 10, 64, 255, 2**53 + 1, 2**63 - 1, True, False]
FLOATS = [0.0, -0.0, 0.1, 0.5, 1.0, 2.5, -7.5, 1e3, 1e308, 1e-320, 2.0**53]
NUMBERS = [repr(number) for number in (*INTEGERS, *FLOATS)]
STRINGS = ["''", "'a'", "'ab'", "'b'", "'é'", "'12'", "' -1_0 '", "'1e3'", "'.5'", "'inf'", "'0x1'"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]

# In a form, N stands for a number, S for a sequence, W for a string, D for a dictionary, C for a
# comparison and A for anything.
FORMS = {
    "N": """
        N + N; N - N; N * N; N / N; N // N; N % N; N & N; N | N; N ^ N; N ** 2; N ** -1;
        N ** 0.5; N << 3; N >> 70; 1 << (N & 63); N >> N; -N; +N; ~N; not A; N C N; N C N C N;
        S C S; W C W; A == A; A != A; A is A; A is not None; A in S; A not in D; W in W;
        N in {N, N}; 1if A else 2; abs(N); bool(N); float(N); int(N); round(N); math.ceil(N);
        math.floor(N); math.log2(N); float(W); int(W); len(S); len(W); len(D); min(N, N);
        max(N, N, N); all(S); any(S); pow(N, 3); math.gcd(N, N); math.prod([N, N]);
        sum((N, 1), 2); W.startswith(W); W.endswith((W, W)); isinstance(A, (int, str));
        isinstance(A, float)
    """,
    "S": """
        (A, A); [A]; (); [N, N, N]; (N, *S); S * 2; -1 * S; S[1:]; S[::-1]; S[-2:5:2];
        S[1:-3:-1]; tuple(S); list(W); list(D); list(D.items()); divmod(N, N); list(zip(S, S));
        list(enumerate(S, 1)); list(reversed(S)); list(range(7, -3, -4)); [x for x in S if x];
        [(x, y) for x in S for y in W]; list(S) + [A]; max([N], [N, N]);
        list(map(lambda x: not x, S)); list(D.values()); S[slice(1)]
    """,
    "W": """
        W + W; W * 2; W[::-1]; W[-1]; str(N); f'{{x{1 + 2}}}'; W.join([W, W])
    """,
    "D": """
        {}; {N: A, N: A}; {W: N}; {**D, 1: A}; D | D; {x: 1 for x in W}; dict(D, k=A)
    """,
    "A": """
        N; N; S; W; D; None; A and A; A or A; A if A else A; S[-1]; D[N]; D.get(W); D.get(N, A);
        functools.reduce(lambda a, b: a * b, [N, N])
    """,
}
LEAVES = {"N": NUMBERS, "S": ["(1, 2)", "[1, 2]", "[]", "(0.5,)"], "W": STRINGS, "A": ["1", "None"]}
LEAVES |= {"D": ["{}", "{1: 2}", "{'a': 1, 1.0: 3}"], "C": COMPARISONS}


def generate(dice: random.Random, sort: str, depth: int) -> str:
    if sort == "C":
        return dice.choice(COMPARISONS)
    if depth == 0 or dice.random() < 0.15:
        return f"({dice.choice(LEAVES[sort])})"
    form = dice.choice(FORMS[sort].split(";")).strip()
    return "(" + re.sub(r"\b[NSWDAC]\b", lambda m: generate(dice, m[0], depth - 1), form) + ")"


def shown(value: object) -> object:
    """What tells 1 from True and 1.0, and 0.0 from -0.0. irc prints no dictionary in its order."""
    if isinstance(value, dict):
        return sorted(repr((shown(key), shown(item))) for key, item in value.items())
    if isinstance(value, list | tuple):
        return type(value).__name__, [shown(item) for item in value]
    return repr(value)


def by_python(expression: str) -> object:
    try:
        return shown(eval(expression, {"math": math, "functools": functools}))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return "raises"


def script(expressions: list[str], in_kernel: bool) -> str:
    """Each expression takes three lines, after two of imports."""
    text = "import functools, math\nfrom tvm.script import tirx as T\n"
    for number, expression in enumerate(expressions):
        text += f"v{number} = {'0' if in_kernel else expression}\n@T.prim_func\n"
        text += f"def f{number}(): T.shown({expression if in_kernel else f'v{number}'})\n"
    return text


def by_irc(irc: str, expressions: list[str], in_kernel: bool) -> list[object]:
    """The value of each, or None where it is refused."""

    def run(chosen: list[str]) -> subprocess.CompletedProcess[str]:
        text = script(chosen, in_kernel)
        return subprocess.run(
            [irc, "fmt", "-"], input=text, capture_output=True, check=False, encoding="utf-8"
        )

    kept = list(range(len(expressions)))
    while kept and (result := run([expressions[i] for i in kept])).returncode != 0:
        lines = re.findall(r"^<stdin>:(\d+):\d+: error", result.stderr, re.MULTILINE)
        if result.returncode != 2 or not lines:
            sys.exit(f"irc failed on\n{script(expressions, in_kernel)}\n{result.stderr}")
        refused = {(int(line) - 3) // 3 for line in lines}
        kept = [number for place, number in enumerate(kept) if place not in refused]
    readers: dict[str, Callable[..., object]] = {"bool": bool, "int64": int, "shown": shown}
    names = {"T": types.SimpleNamespace(**readers, float32=float, float64=float)}
    printed = re.findall(r"^    (T\.shown\(.*)", result.stdout, re.MULTILINE) if kept else []
    values = {number: eval(call, names) for number, call in zip(kept, printed, strict=True)}
    return [values.get(number) for number in range(len(expressions))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("irc")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--refusals", action="store_true", help="list those that CPython answers")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dice = random.Random(options.seed)
    tally: Counter[str] = Counter()
    for batch in range(options.count // BATCH):
        expressions = [
            generate(dice, dice.choice("NNNSA"), dice.randint(1, 3)) for _ in range(BATCH)
        ]
        answers = by_irc(options.irc, expressions, in_kernel=batch % 2 == 1)
        for expression, answer in zip(expressions, answers, strict=True):
            expected = by_python(expression)
            if answer is None:
                verdict = "both refuse" if expected == "raises" else "irc refuses"
            else:
                verdict = "agree" if answer == expected else "differ"
            tally[verdict] += 1
            if verdict == "differ" or (options.refusals and verdict == "irc refuses"):
                print(f"{expression}\n    CPython: {expected}\n    irc:     {answer}")
    print(", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()))
    return 1 if tally["differ"] or tally["agree"] < options.count / 2 else 0


if __name__ == "__main__":
    sys.exit(main())
