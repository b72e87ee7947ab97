#include "analysis/chart/banks.h"

#include "ir/arith/bounds.h"

enum { WARP_THREADS = 32, WORD_BITS = 8 * BANK_BYTES };

static int64_t first_word(const Chart *chart, int64_t element) {
    const int64_t address = chart_place(chart, &chart->axes.items[0], element);
    return floor_quotient(address * dtype_total_bits(chart->buffer->dtype), WORD_BITS);
}

int chart_bank(const Chart *chart, int64_t element) {
    return (int)floor_remainder(first_word(chart, element), BANK_COUNT);
}

// The elements that a warp asks for at once.
typedef struct {
    int64_t first, step, count;
} Request;

// Elements wider than a word are aligned to their width, so their first words tell all.
static int conflict_of(const Chart *chart, Request request) {
    int64_t words[WARP_THREADS];
    int load[BANK_COUNT] = {0};
    int worst = 1;
    for (int64_t i = 0; i < request.count; i++) {
        words[i] = first_word(chart, request.first + i * request.step);
        int64_t same = 0;
        while (words[same] != words[i])
            same++;
        int *bank = &load[floor_remainder(words[i], BANK_COUNT)];
        *bank += same == i;
        worst = *bank > worst ? *bank : worst;
    }
    return worst;
}

// The hardware serves wide elements a half or a quarter of a warp at a time.
static int64_t threads_at_once(const Chart *chart) {
    const int64_t fitting =
        (int64_t)BANK_COUNT * WORD_BITS / dtype_total_bits(chart->buffer->dtype);
    return fitting > WARP_THREADS ? WARP_THREADS : fitting + (fitting == 0);
}

static int worst_along(const Chart *chart, Request line, int worst) {
    const int64_t threads = threads_at_once(chart);
    for (int64_t done = 0; done < line.count; done += threads) {
        const int64_t left = line.count - done;
        const Request request = {line.first + done * line.step, line.step,
                                 left < threads ? left : threads};
        const int conflict = conflict_of(chart, request);
        worst = conflict > worst ? conflict : worst;
    }
    return worst;
}

// A column runs along the last axis but one, and so ends where the next matrix of a stack starts.
BankConflicts chart_conflicts(const Chart *chart) {
    const Placement *placement = &chart->placement;
    const int64_t height = placement->rank > 1 ? placement->shape[placement->rank - 2] : 1;
    BankConflicts worst = {1, 1};
    for (int64_t row = 0; row < chart->row_count; row++) {
        const Request line = {chart_element(chart, row, 0), 1, chart->column_count};
        worst.along_rows = worst_along(chart, line, worst.along_rows);
    }
    for (int64_t row = 0; row < chart->row_count; row += height) {
        const int64_t left = chart->row_count - row;
        for (int64_t column = 0; column < chart->column_count; column++) {
            const Request line = {chart_element(chart, row, column), chart_element(chart, 1, 0),
                                  left < height ? left : height};
            worst.along_columns = worst_along(chart, line, worst.along_columns);
        }
    }
    return worst;
}
