// Searches each claim that was not proved at once, and words what is found. A site gets one finding
// at most.
#include "analysis/check/check.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/check/lint.h"
#include "analysis/check/overlap.h"
#include "analysis/check/symbolic.h"

// In steps, of which some twenty million take a second.
enum { FIRST_EFFORT = 1 << 14, SECOND_EFFORT = 1 << 18, SHARED_EFFORT = 1 << 23 };

typedef struct {
    Findings findings;
    PointerMap overflows; // a set of the expressions that were reported
} Reporter;

// A part that was written elsewhere, as a named constant is, is shown by the whole that uses it.
static Span span_within(const Expr *part, const Expr *whole) {
    const bool inside = part->span.start >= whole->span.start && part->span.end <= whole->span.end;
    return inside && part->span.end > 0 ? part->span : whole->span;
}

// "axis 1 of X has extent 4", or what else the value offends against.
static const char *describe_axis(const WitnessSearch *search) {
    Arena *arena = &search->context->arena;
    const Claim *claim = search->claim;
    const Text name = claim->buffer->name;
    if (claim->relation == EXPR_LT)
        return arena_format(arena, "axis %zu of %.*s starts at 0", claim->axis, TEXT_ARGS(name))
            .bytes;
    return arena_format(arena, "axis %zu of %.*s has extent %" PRId64, claim->axis, TEXT_ARGS(name),
                        search->limit)
        .bytes;
}

static Finding index_finding(WitnessSearch *search) {
    const Expr *element = search->claim->site->expr;
    const Expr *index = element->access.indices.items[search->claim->axis];
    const bool is_number = index->kind == EXPR_INT;
    const char *verb = is_number ? "the index is" : index->dtype.lanes == 1 ? " =" : " reaches";
    const Text message = arena_format(&search->context->arena, "%s %" PRId64 ", but %s", verb,
                                      search->value, describe_axis(search));
    return (Finding){span_within(index, element), is_number ? NULL : index, message.bytes};
}

static Finding region_finding(WitnessSearch *search) {
    const Claim *claim = search->claim;
    const Number other = evaluate_number(&search->evaluator, claim->other);
    const bool is_start = claim->relation == EXPR_LT;
    Arena *arena = &search->context->arena;
    const Text range =
        other.certainty != NUMBER_EXACT
            ? arena_format(arena, "%s at %" PRId64, is_start ? "starts" : "ends", search->value)
            : arena_format(arena, "covers %" PRId64 ":%" PRId64,
                           is_start ? search->value : other.integer,
                           is_start ? other.integer : search->value);
    return (Finding){
        claim->site->expr->span, NULL,
        arena_format(arena, "the region %s, but %s", range.bytes, describe_axis(search)).bytes};
}

static Finding storage_finding(WitnessSearch *search) {
    const Claim *claim = search->claim;
    Arena *arena = &search->context->arena;
    const char *what =
        claim->site->expr->kind == EXPR_LOAD ? "this element" : "the extent of this pointer";
    const Text name = claim->buffer->name;
    const Text message =
        claim->relation == EXPR_LT
            ? arena_format(arena, "%s starts %" PRId64 " bytes before the storage of %.*s", what,
                           -search->value, TEXT_ARGS(name))
            : arena_format(arena,
                           "%s needs %" PRId64 " bytes of the storage of %.*s, which has %" PRId64,
                           what, search->value, TEXT_ARGS(name), search->limit);
    return (Finding){claim->site->expr->span, NULL, message.bytes};
}

static Finding overflow_finding(WitnessSearch *search) {
    const Expr *expr = search->overflow.expr;
    const Text message = arena_format(&search->context->arena, " = %" PRId64 ", which overflows %s",
                                      search->overflow.exact, dtype_name(expr->dtype).text);
    return (Finding){expr->span, expr, message.bytes};
}

static bool report_witness(WitnessSearch *search, void *state) {
    Reporter *reporter = state;
    Arena *arena = &search->context->arena;
    const Expr *overflow = search->overflow.expr;
    if (overflow && pointer_map_get(&reporter->overflows, overflow))
        return true;
    if (overflow)
        pointer_map_put(arena, &reporter->overflows, overflow, overflow);
    const ClaimKind kind = search->claim->kind;
    Finding finding = overflow               ? overflow_finding(search)
                      : kind == CLAIM_INDEX  ? index_finding(search)
                      : kind == CLAIM_REGION ? region_finding(search)
                                             : storage_finding(search);
    const bool is_named = finding.subject && finding.subject->kind == EXPR_VAR;
    const char *witness = witness_text(search, is_named ? finding.subject->var->name : (Text){0});
    finding.message = arena_format(arena, "%s%s", finding.message, witness).bytes;
    VECTOR_PUSH(arena, &reporter->findings, finding);
    return true;
}

static void record(AccessSite *site, ClaimOutcome outcome) {
    if (!site)
        return;
    site->is_searched |= outcome == OUTCOME_SEARCHED;
    site->is_skipped |= outcome == OUTCOME_SKIPPED;
    site->is_faulty |= outcome == OUTCOME_FAULTY;
}

typedef struct {
    const Claim *claim;
    ClaimOutcome outcome;
} OpenClaim;

// Every claim gets a first search, however hard the others are. Those that it leaves open share a
// fixed number of steps for a second one.
static void search_claims(WitnessSearch *search, const Claims *claims, Reporter *reporter) {
    VECTOR(OpenClaim) open = {0};
    search->effort = FIRST_EFFORT;
    for (size_t i = 0; i < claims->claims.count; i++) {
        const Claim *claim = &claims->claims.items[i];
        if (claim->kind == CLAIM_OVERLAP || (claim->site && claim->site->is_faulty))
            continue;
        const ClaimOutcome outcome = search_claim(search, claim, report_witness, reporter);
        if (search->has_run_out)
            VECTOR_PUSH(&search->context->arena, &open, (OpenClaim){claim, outcome});
        else
            record(claim->site, outcome);
    }
    search->effort = SECOND_EFFORT;
    const int64_t end = search->evaluator.steps + SHARED_EFFORT;
    for (size_t i = 0; i < open.count; i++) {
        OpenClaim *item = &open.items[i];
        if (search->evaluator.steps < end && !(item->claim->site && item->claim->site->is_faulty))
            item->outcome = search_claim(search, item->claim, report_witness, reporter);
        record(item->claim->site, item->outcome);
    }
}

static AccessCounts count_sites(const Claims *claims) {
    AccessCounts counts = {0};
    for (size_t i = 0; i < claims->sites.count; i++) {
        const AccessSite *site = claims->sites.items[i];
        size_t *count = site->is_faulty     ? &counts.faulty
                        : site->is_skipped  ? &counts.skipped
                        : site->is_searched ? &counts.searched
                                            : &counts.proved;
        ++*count;
    }
    return counts;
}

static int by_place(const void *left, const void *right) {
    const Finding *a = left, *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    return strcmp(a->message, b->message);
}

// A symbolic expression that cannot be built is invalid, and so unknown. That is no error of the
// kernel's, and is not reported.
CheckReport check_function(Context *context, const Function *function) {
    Diagnostics *diagnostics = context->diagnostics, ignored = {0};
    context->diagnostics = &ignored;
    const Claims claims = find_claims(context, function);
    WitnessSearch search = search_new(context, &claims);
    Reporter reporter = {0};
    search_claims(&search, &claims, &reporter);
    find_overlaps(&search, &claims, &reporter.findings);
    lint_function(context, function, &reporter.findings);
    context->diagnostics = diagnostics;
    diagnostics_free(&ignored);

    if (reporter.findings.count > 0)
        qsort(reporter.findings.items, reporter.findings.count, sizeof(Finding), by_place);
    return (CheckReport){reporter.findings, count_sites(&claims)};
}

void write_access_counts(Writer *out, AccessCounts counts, Text where) {
    const size_t all = counts.proved + counts.searched + counts.skipped + counts.faulty;
    write_format(out, "%zu access%s%.*s: %zu proved, %zu only searched, %zu skipped, %zu faulty",
                 all, all == 1 ? "" : "es", TEXT_ARGS(where), counts.proved, counts.searched,
                 counts.skipped, counts.faulty);
}
