// What a kernel takes from the Python around it, and from -D.
#include "parser/document/index.h"
#include "parser/parser.h"
#include "tests/support/script.h"

typedef struct {
    const char *source;   // each KERNEL in it is one that stores n, indented as that word is
    const char *expected; // what is stored, or a part of the messages
    const char *defines[3];
} Example;

#define EXAMPLES(...) (const Example[]){__VA_ARGS__}, COUNT_OF(((const Example[]){__VA_ARGS__}))

static const char *with_kernel(const char *source) {
    const char *word = strstr(source, "KERNEL");
    if (!word)
        return source;
    int indent = 0;
    while (word - indent > source && word[-indent - 1] == ' ')
        indent++;
    return test_sprintf("%.*s@T.prim_func\n%*sdef f(A: T.Buffer(4, 'int32')): A[0] = n%s",
                        (int)(word - source), source, indent, "", word + strlen("KERNEL"));
}

// The printed kernel, or else the messages.
static const char *outcome_of(const Example *example) {
    Context *context = test_context();
    Define defines[COUNT_OF(example->defines)];
    DefineList list = {defines, 0};
    for (; list.count < COUNT_OF(defines) && example->defines[list.count]; list.count++)
        cr_assert(define_parse(example->defines[list.count], &defines[list.count]));
    diagnostics_free(context->diagnostics);
    const Document *document =
        document_index(context, text_of(with_kernel(example->source)), DIALECT_DETECT);
    const Kernel kernel = parse_kernel(context, document, document->definitions.items,
                                       (Surroundings){.defines = list});
    if (!kernel.function)
        return test_messages();
    const Define *unused = defines_first_unused(list);
    return unused ? test_sprintf("%.*s is unused", TEXT_ARGS(unused->name))
                  : test_print(kernel.function);
}

static void expect_outcomes(const Example *examples, size_t count) {
    for (const Example *example = examples; example < examples + count; example++) {
        const char *outcome = outcome_of(example);
        const bool is_number = strspn(example->expected, "0123456789") > 0;
        const char *expected =
            is_number ? test_sprintf("A[0] = %s\n", example->expected) : example->expected;
        cr_expect(strstr(outcome, expected), "%s\n--- expected\n%s\n--- actual\n%s",
                  example->source, expected, outcome);
    }
}

#define EXAMPLE(source, ...)                                                                       \
    { source, .expected = __VA_ARGS__ }
#define GIVEN(source, outcome, ...)                                                                \
    {                                                                                              \
        source, outcome, {                                                                         \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define PYTHON "needs running Python"

Test(constants, are_what_the_last_assignment_made) {
    expect_outcomes(EXAMPLES(
        EXAMPLE("n = 4 * 2  # eight\nKERNEL", "8"),
        EXAMPLE("m, (k, *n) = 1, (2, 3)\nn, = n\nKERNEL", "3"),
        EXAMPLE("a = 1; n: int = 4\nKERNEL", "4"), EXAMPLE("n = m = 4\nn += m\nKERNEL\nn = 0", "8"),
        EXAMPLE("n = 4\ndef g(n): n = 5\ng(n=3)\nx.n = 2\nKERNEL", "4"),
        EXAMPLE("  n = 4\n  KERNEL", "4"), EXAMPLE("m = open('x')\nn = 4\nKERNEL", "4"),
        EXAMPLE("with a:\n  n = 4\nKERNEL", "4"), EXAMPLE("KERNEL\nn = 4", "'n' is not defined"),
        EXAMPLE("def g():\n KERNEL\nn = 4", "4"),
        EXAMPLE("n = 4\ndef g():\n KERNEL\nn = 5", PYTHON),
        EXAMPLE("n = 4\nclass C:\n n = 5\n def g(self):\n  KERNEL", "4"),
        EXAMPLE("import math\nn = math.ceil(math.log2(100) + math.pi)\nKERNEL", "10")));
}

Test(constants, follow_branches_and_loops) {
    expect_outcomes(EXAMPLES(
        EXAMPLE("n = 1\nif n > 1: n = 2\nKERNEL", "1"),
        EXAMPLE("if 0:\n  n = 1\nelif 1:\n  print(n)\n  n = 2\nelse:\n  n = 3\nKERNEL", "2"),
        EXAMPLE("n = 1\nif x:\n  n = 2\nelse:\n  KERNEL", "1"),
        EXAMPLE("n = 1\nwhile n < 100:\n  n *= 3\nKERNEL", "243"),
        EXAMPLE(
            "n = 0\nfor i in range(9):\n  if i == 2: continue\n  if i > 4: break\n  n += i\nKERNEL",
            "8"),
        EXAMPLE("for i in x:\n  n = 2\n  KERNEL\n  n = 3", "2"),
        EXAMPLE("n = 1\nfor i in x:\n  KERNEL\n  n = 3", PYTHON),
        EXAMPLE("n = 1\nfor i in x:\n  n += 1\n  KERNEL", PYTHON),
        EXAMPLE("n = 1\nfor i in x:\n  if i: n = 2\n  else:\n    KERNEL", PYTHON),
        EXAMPLE("n = 1\nif 1:\n  n = 2\n  raise E\nKERNEL", "raises an exception"),
        EXAMPLE("def g():\n  if 1:\n    n = 2\n    return\n  KERNEL", "returns here"),
        EXAMPLE("n = 1\nwhile n: n = 1\nKERNEL", "limit")));
}

Test(constants, that_hang_on_too_many_others_are_refused) {
    expect_outcomes(EXAMPLES(
        EXAMPLE(test_sprintf("n = 0\n%sKERNEL", test_repeat("n += 1\n", 500)), "500"),
        EXAMPLE(test_sprintf("n = 0\n%sKERNEL", test_repeat("n += 1\n", 100000)), "limit"),
        EXAMPLE(test_sprintf("n = 0\n%sKERNEL", test_repeat("if 0: n = 1\n", 100000)), "limit"),
        GIVEN(test_sprintf("def g(k):\n%s n = k\n KERNEL", test_repeat(" k = k + k\n", 60)), "3",
              "n=3")));
}

Test(constants, are_refused_where_only_python_could_tell) {
    expect_outcomes(EXAMPLES(EXAMPLE("n = 4\nwith a as (b, n): pass\nKERNEL", PYTHON),
                             EXAMPLE("n = 4\nprint(n := 5)\nKERNEL", PYTHON),
                             EXAMPLE("n = 4\ndel n\nKERNEL", PYTHON),
                             EXAMPLE("n = 4\ndef g():\n  global n\nKERNEL", PYTHON),
                             EXAMPLE("def h():\n n = 4\n def g():\n  nonlocal n\n KERNEL", PYTHON),
                             EXAMPLE("n = 4\ntry:\n  n = 5\nexcept E:\n  pass\nKERNEL", PYTHON),
                             EXAMPLE("n = 4\nfrom config import *\nKERNEL", PYTHON),
                             EXAMPLE("from config import *\nKERNEL", PYTHON),
                             EXAMPLE("from config import *\nn = 4\nKERNEL", "4"),
                             EXAMPLE("n = 4\nglobals()['n'] = 5\nKERNEL", PYTHON),
                             EXAMPLE("n = 4\nexec(s)\nKERNEL", PYTHON),
                             EXAMPLE("z = zip([1], [2])\nn = len(list(z))\nKERNEL", PYTHON),
                             EXAMPLE("def g(): return n\nn = g()\nKERNEL", "defined by itself")));
}

Test(lists, are_refused_if_python_may_change_them) {
    static const char *const CHANGES[] = {
        "k = S.pop()",
        "S[0] = 5",
        "del S[0]",
        "S += [1]",
        "B = S; B.append(1)",
        "B = S; B += [1]",
        "grow(S)",
        "x.grow(to=S)",
        "B = (S, 1); B[0].pop()",
        "B = S, 1; f(B[0])",
        "x.shape = S",
        "for s in [S]: s.pop()",
        "def g(s=S): pass",
        "def g(): return S",
        "g = lambda: S",
        "(B := S).append(1)",
        "class C: shape = S",
        "def g(a, b): b.pop()\ng(1, S)",
        "def g(a, b): a.pop()\ng(b=1, a=S)",
        "def g(a, b): b.pop()\ng(*x, S)",
        "def g(*a): pass\ng(S)",
        "def g():\n  global B\n  B = S",
        "import numpy as np; np.random.shuffle(S)",
    };
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++)
        expect_outcomes(EXAMPLES(
            EXAMPLE(test_sprintf("S = [4, 2]\n%s\nn = S[0]\nKERNEL", CHANGES[i]), PYTHON)));
    expect_outcomes(
        EXAMPLES(EXAMPLE("B = S = [4]\nB.pop()\nn = len(S)\nKERNEL", PYTHON),
                 EXAMPLE("S = {'a': [4]}\nS['a'].pop()\nn = len(S['a'])\nKERNEL", PYTHON),
                 EXAMPLE("S = [4]\nfor i in x:\n  n = len(S)\n  KERNEL\n  S.pop()", PYTHON),
                 EXAMPLE("S = [4]\ndef g():\n  n = S[0]\n  KERNEL\nS.pop()", PYTHON),
                 EXAMPLE("if 1:\n  S = [4]\n  S.pop()\n  n = len(S)\nKERNEL", PYTHON)));
}

Test(lists, are_used_if_it_only_reads_them) {
    static const char *const READS[] = {
        "B = S",
        "f(S[0], *S)",
        "B = S + [1]; B.pop()",
        "print(len(S))",
        "f(tuple(S))",
        "for s in S: f(s)",
        "def g(S): S.pop()",
        "B = T.Buffer(S)",
        "f(S=1, x=y.S)",
        "f(S.index(2))",
        "def g(a, b): b.pop()\ng(S, x); g(b=x, a=S)",
    };
    for (size_t i = 0; i < COUNT_OF(READS); i++)
        expect_outcomes(EXAMPLES(
            EXAMPLE(test_sprintf("S = [4, 2]\n%s\nn = S[0]\nKERNEL\nS.pop()", READS[i]), "4")));
}

Test(functions, are_called_at_compile_time) {
    expect_outcomes(EXAMPLES(
        EXAMPLE("def g(a, b=2, *c, **d):\n  'Doc.'\n  assert a\n  return a + b + c[0] + d['e']\n"
                "n = g(1, 20, 300, e=4000)\nKERNEL",
                "4321"),
        EXAMPLE("def g(k): return k * g(k - 1) if k else 1\nn = g(5)\nKERNEL", "120"),
        EXAMPLE("def adder(a):\n  def add(b): return a + b\n  return add\n"
                "p, q = adder(1), adder(10)\nn = p(100) * q(1)\nKERNEL",
                "1111"),
        EXAMPLE("from functools import partial\ndef g(a, b, c): return a * b - c\n"
                "n = partial(g, 5, b=2, c=1)(c=3)\nKERNEL",
                "7"),
        EXAMPLE("def g():\n  s = []\n  d = {}\n  for i in (1, 2):\n    s.append(i)\n    s += [i]\n"
                "    s.extend((0, 1))\n    d[i] = 5\n  return sum(s) + d[2]\nn = g()\nKERNEL",
                "13"),
        EXAMPLE("def g():\n  s = []\n  t = s\n  s.append(1)\n  return len(t)\nn = g()\nKERNEL",
                PYTHON),
        EXAMPLE("def g(s): s[0] = 1\nn = g([0])\nKERNEL", PYTHON),
        EXAMPLE("def g():\n  with a: return 1\nn = g()\nKERNEL", PYTHON),
        EXAMPLE("k = 0\nif 1:\n  k = 1\n  def g(): return k\nn = g()\nKERNEL", "1"),
        EXAMPLE("if 1:\n  k = 1\n  def g(): return k\nk = 2\nn = g()\nKERNEL", PYTHON),
        EXAMPLE("k, g = 1, lambda: k\nk = 2\nn = g()\nKERNEL", PYTHON),
        EXAMPLE("def g():\n  k = 0\n  def h():\n    nonlocal k\n    k = 1\n  h()\n  return k\n"
                "n = g()\nKERNEL",
                PYTHON),
        EXAMPLE("@cache\ndef g(): return 1\nn = g()\nKERNEL", "no T.inline or T.macro")));
}

Test(functions, build_parts_of_a_kernel) {
    expect_outcomes(EXAMPLES(EXAMPLE(
        "def scratch(dtype):\n  buffer = T.alloc_local(1, dtype)\n  return buffer\n"
        "def make_put(step):\n  @T.inline\n  def put(B, x):\n    B[0] = x * step\n  return put\n"
        "put = make_put(3)\n"
        "@T.prim_func\ndef f(A: T.Buffer(4, 'int32')):\n  t = scratch(A.dtype)\n  put(A, t[0])\n",
        "    buffer: T.int32\n    A[0] = buffer * 3\n")));
}

#define BUILDER(body)                                                                              \
    "def build(A):\n" body "@T.prim_func\ndef f(A: T.Buffer(4, 'int32')): build(A)"

Test(functions, build_statements) {
    expect_outcomes(EXAMPLES(
        EXAMPLE(BUILDER("  with T.serial(4) as i, T.If(A[i] > 0):\n"
                        "    with T.Then(): T.buffer_store(A, 1, [i])\n"
                        "    with T.Else(): T.buffer_store(A, 2, [i])\n"),
                "    for i in range(4):\n        if A[i] > 0:\n            A[i] = 1\n"
                "        else:\n            A[i] = 2\n"),
        EXAMPLE(
            BUILDER("  loop = T.serial(4)\n  k = loop.__enter__()\n  T.buffer_store(A, 1, [k])\n"
                    "  loop.__exit__(None, None, None)\n  T.buffer_store(A, 2, [0])\n"),
            "    for k in range(4):\n        A[k] = 1\n    A[0] = 2\n"),
        EXAMPLE(BUILDER("  T.serial(4).__exit__(None, None, None)\n"), "not the scope"),
        EXAMPLE(BUILDER("  with T.Then(): pass\n"), "a T.If takes one T.Then"),
        EXAMPLE(BUILDER("  with T.If(A[0] > 0): T.evaluate(1)\n"), "this needs a T.Then"),
        EXAMPLE(BUILDER("  with T.If(A[0] > 0): pass\n"), "T.If needs a T.Then")));
}

#define FACTORY "def make(rows, columns, scale=2):\n  tile = min(columns, 32)\n"

Test(factories, take_parameters_from_defines_and_defaults) {
    expect_outcomes(EXAMPLES(
        GIVEN(FACTORY "  n = rows * tile * scale\n  KERNEL", "192", "rows=3", "columns=64"),
        GIVEN(FACTORY "  n = scale\n  KERNEL", "5", "rows=3", "scale=4", "scale=5"),
        GIVEN(FACTORY "  n = scale\n  KERNEL", "row is unused", "row=3"),
        GIVEN(FACTORY "  n = tile\n  KERNEL", "tile is unused", "columns=3", "tile=4"),
        GIVEN(FACTORY "  n = tile\n  KERNEL", "4", "tile=4"),
        GIVEN("def g(n):\n  n = n * 2\n  KERNEL", "8", "n=4"),
        GIVEN("def g(on, s):\n  n = s[1] if on else 0\n  KERNEL", "8", "on=true", "s=4,8"),
        GIVEN("def g(t):\n  n = len(t)\n  KERNEL", "7", "t=float16"),
        GIVEN("def g(d):\n  n = d['a']\n  KERNEL", "no Python literal", "d={a: 1}"),
        GIVEN("def g(self):\n  c = self.config\n  n = c.rows\n  KERNEL", "6", "self.config.rows=6"),
        GIVEN("def g(target):\n  n = target.attrs['max_num_threads'] + len(target.kind.name)\n  "
              "KERNEL",
              "1028", "target=cuda"),
        GIVEN("import tvm\ndef g(t):\n  n = tvm.DataType(t).bits\n  KERNEL", "16", "t=float16"),
        GIVEN("n = f()\nn = n * 2\nKERNEL", "6", "n=6"),
        GIVEN("x = f()\nx = x.g()\nn = x.rows\nKERNEL", "6", "x.rows=6"),
        GIVEN("for n in sizes:\n  KERNEL", "6", "n=6"),
        GIVEN("from config import n\nKERNEL", "6", "n=6"),
        GIVEN("import os\nn = os.cpu_count()\nKERNEL", "6", "n=6"),
        EXAMPLE("import os\nn = os.cpu_count()\nKERNEL", "-D n=VALUE can give it")));
}

Test(factories, list_all_that_is_missing_at_once) {
    expect_outcomes(EXAMPLES(
        EXAMPLE(
            FACTORY "  n = rows * tile\n  KERNEL",
            "error: values would come from running Python, and irc runs none; give -D rows=VALUE "
            "-D columns=VALUE\n"),
        EXAMPLE("def g(a, b, c, d, unused):\n  n = d\n  if a: n = b\n  elif c: raise E\n  KERNEL",
                "give -D a=VALUE -D b=VALUE -D c=VALUE -D d=VALUE\n"),
        EXAMPLE("def g(a, b, c, target):\n  def h(x): return [b for _ in x if target.kind] or c.x\n"
                "  n = h(a + 1)\n  KERNEL",
                "give -D a=VALUE -D target=VALUE -D b=VALUE -D c.x=VALUE\n"),
        EXAMPLE("def g(a, b):\n  @T.prim_func\n  def f():\n    if a:\n      x = T.meta_var(1)\n"
                "    else:\n      x = T.meta_var(b)\n    T.evaluate(x)",
                "give -D a=VALUE -D b=VALUE\n")));
}

#define JIT                                                                                        \
    "@T.jit\ndef f(A: T.Buffer((N,), 'int32'), B: T.Optional(T.handle), *, N: T.constexpr,\n"      \
    "      K: T.constexpr = 3):\n  A[0] = K + (B is None)\n"

Test(jit, settles_its_constants) {
    expect_outcomes(EXAMPLES(GIVEN(JIT, "def f(A: T.Buffer((8,), \"int32\"), B: T.handle):", "N=8"),
                             GIVEN(JIT, "6", "N=8", "K=5", "B=None"),
                             GIVEN(JIT, "expected None from -D", "N=8", "B=1"),
                             EXAMPLE(JIT, "give -D N=VALUE\n")));
}

Test(sizes, of_the_file_can_be_a_later_parameter) {
    expect_outcomes(EXAMPLES(EXAMPLE("n = T.dynamic('n', dtype='int32')\n@T.function\n"
                                     "def f(A: T.Tensor((n,), 'int32'), n: T.int32): A[n - 1] = 0",
                                     "A: T.Buffer((\"n\",), \"int32\"), n: T.int32")));
}

Test(sizes, become_constants) {
    expect_outcomes(EXAMPLES(
        GIVEN("@T.prim_func\ndef f[n](A: T.Buffer((n * 2,))): pass", "((T.int64(6),),", "n=3"),
        GIVEN("n = TypeVar('n')\n@T.prim_func\ndef f(A: T.Buffer((n,))): pass", "((T.int64(3),),",
              "n=3"),
        GIVEN("@T.prim_func\ndef f(A: T.Buffer(('n',))):\n n = T.int32()\n A[n - 1] = A[0]",
              "A[2] = A[0]", "n=3"),
        GIVEN("@T.prim_func\ndef f(A: T.Buffer(4, 'int32'), n: T.int32): A[0] = n", "3", "n=3"),
        GIVEN("from tvm import tirx\nn = tirx.Var('size', 'int32')\nKERNEL", "3", "size=3"),
        GIVEN("n = T.int32()\nKERNEL", "'n' is an integer, and -D gives it a string", "n=big"),
        GIVEN("n = T.int8()\nKERNEL", "int8", "n=300")));
}
