// Random control flow round one buffer. The executor shares nothing with the check but the reader,
// and says which stores really leave the buffer.
#include "analysis/check/check.h"
#include "run/run.h"
#include "tests/support/dice.h"
#include "tests/support/script.h"

enum { DEEPEST = 4 };

typedef struct {
    Dice dice;
    Writer out;
    int loops; // that are open
} FlowAuthor;

static const char *operand(FlowAuthor *author) {
    const int choice = roll(&author->dice, -2, author->loops * 2 - 1);
    return choice == -2 ? "x" : choice == -1 ? "y" : test_sprintf("i%d", choice / 2);
}

static const char *value(FlowAuthor *author) {
    Dice *dice = &author->dice;
    const char *first = operand(author), *second = operand(author);
    const int number = roll(dice, 1, 9);
    const char *const forms[] = {
        test_sprintf("%s + %d", first, number),
        test_sprintf("%s * %d + %s", first, number / 2, second),
        test_sprintf("(%s + %s * 5) %% %d", first, second, number * 3),
        test_sprintf("%s - %s // %d", first, second, number),
        test_sprintf("T.min(%s * 4, %d)", first, number * 3),
        test_sprintf("T.Select(%s < %d, %s + 9, 1)", first, number, second),
        test_sprintf("(%s ^ %d) + %s", first, number, second),
    };
    return PICK(dice, forms);
}

static const char *condition(FlowAuthor *author) {
    static const char *const RELATIONS[] = {"<", "<", ">=", "==", "!="};
    const char *left = value(author), *relation = PICK(&author->dice, RELATIONS);
    const char *test = test_sprintf("%s %s %d", left, relation, roll(&author->dice, 0, 14));
    if (!one_in(&author->dice, 5))
        return test;
    const char *connective = one_in(&author->dice, 2) ? "and" : "or";
    return test_sprintf("%s %s %s", test, connective, condition(author));
}

static void line(FlowAuthor *author, int depth, const char *text) {
    write_spaces(&author->out, (size_t)depth);
    write_format(&author->out, "%s\n", text);
}

static void write_body(FlowAuthor *author, int depth);

static void write_compound(FlowAuthor *author, int depth) {
    Dice *dice = &author->dice;
    if (one_in(dice, 2)) {
        line(author, depth, test_sprintf("if %s:", condition(author)));
        write_body(author, depth + 1);
        if (one_in(dice, 3)) {
            line(author, depth, "else:");
            write_body(author, depth + 1);
        }
        return;
    }
    const int number = author->loops, end = roll(dice, 1, 9);
    if (one_in(dice, 4)) {
        line(author, depth, test_sprintf("i%d = 0", number));
        line(author, depth, test_sprintf("while i%d < %d:", number, end));
        line(author, depth + 1, test_sprintf("i%d += %d", number, roll(dice, 1, 2)));
    } else {
        const char *start = number > 0 && one_in(dice, 4) ? "i0" : "0";
        line(author, depth,
             test_sprintf("for i%d in range(%s, %d, %d):", number, start, end, roll(dice, 1, 2)));
    }
    author->loops++;
    write_body(author, depth + 1);
    author->loops--;
}

static void write_body(FlowAuthor *author, int depth) {
    static const char *const JUMPS[] = {"break", "continue"};
    Dice *dice = &author->dice;
    for (int count = roll(dice, 1, 3); count > 0; count--) {
        const int kind = roll(dice, 0, depth < DEEPEST ? 8 : 4);
        const char *scalar = one_in(dice, 2) ? "x" : "y";
        if (kind > 4) {
            write_compound(author, depth);
        } else if (kind == 4 && author->loops > 0) {
            line(author, depth, test_sprintf("if %s:", condition(author)));
            line(author, depth + 1, PICK(dice, JUMPS));
        } else if (kind == 3) {
            line(author, depth, test_sprintf("%s = (%s) %% 32", scalar, value(author)));
        } else {
            line(author, depth, test_sprintf("A[%s] = 0", value(author)));
        }
    }
}

static bool has_fault_within(const Run *run, Span span) {
    for (size_t i = 0; i < run->fault_count; i++)
        if (run->faults[i].span.start <= span.start && span.start < run->faults[i].span.end)
            return true;
    return false;
}

Test(check_random, agrees_with_the_executor) {
    size_t found = 0, happened = 0, proved = 0;
    for (uint64_t seed = 0; seed < seed_count(1000); seed++, test_reset()) {
        FlowAuthor author = {.dice = {seed, 0}};
        write_string(
            &author.out,
            "@T.prim_func\ndef f():\n A = T.alloc_buffer((20,), \"int32\")\n x = 1\n y = 3\n");
        write_body(&author, 1);
        const char *source = test_take(&author.out);
        const Function *function = test_parse(source);
        const CheckReport report = check_function(test_context(), function);
        Run run = run_function(test_context(), &(RunRequest){.function = function});
        cr_assert(run.complete, "%s%s", test_messages(), source);
        for (size_t i = 0; i < report.findings.count; i++)
            cr_assert(has_fault_within(&run, report.findings.items[i].span),
                      "a false alarm: %s in\n%s", report.findings.items[i].message, source);
        const AccessCounts counts = report.accesses;
        cr_assert_leq(run.fault_count, counts.faulty + counts.skipped + counts.searched,
                      "a false proof in\n%s", source);
        found += counts.faulty;
        happened += run.fault_count;
        proved += counts.proved;
        run_free(&run);
    }
    cr_assert(found * 10 > happened * 9 && proved > found, "%zu of %zu found, %zu proved", found,
              happened, proved);
}
