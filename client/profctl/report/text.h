/* A report for the terminal. */
#pragma once

#include "client/profctl/report/tallies.h"

void report_show(const json_t *report, enum grouping by);
