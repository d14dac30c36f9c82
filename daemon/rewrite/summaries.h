/* Makes the summary events that stand for deleted ones. docs/design/store.md has the formats. */
#pragma once

#include "daemon/state/change.h"

/* Where they go. `origin` and `at` are for those that have none of their own. */
struct summary_sink {
    int (*take)(void *context, struct log_event *event, struct error *error);
    void *context;
    const char *origin;
    double at;
};

int summarize_runs(const struct summary_sink *sink, const struct retired_runs *retired,
                   struct error *error);
int summarize_curve(const struct summary_sink *sink, const struct curve_record *curve,
                    struct error *error);

/* The origin's `seqs`, as far as they are not past `retired_seq`. */
int summarize_seqs(const struct summary_sink *sink, const char *origin, const struct ranges *seqs,
                   int64_t retired_seq, struct error *error);
