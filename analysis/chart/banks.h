// Shared memory as NVIDIA's GPUs have it: 32 banks, each one 4-byte word wide. The threads of a
// warp are served together unless they ask one bank for different words.
#ifndef ANALYSIS_CHART_BANKS_H
#define ANALYSIS_CHART_BANKS_H

#include "analysis/chart/chart.h"

enum { BANK_COUNT = 32, BANK_BYTES = 4 };

// The bank in which an element starts. The chart is of memory.
int chart_bank(const Chart *chart, int64_t element);

// The most words that one bank must serve when each thread of a warp takes one element, from 32
// that follow each other in a row or in a column. 1 means that there is no conflict.
typedef struct {
    int along_rows, along_columns;
} BankConflicts;

BankConflicts chart_conflicts(const Chart *chart);

#endif
