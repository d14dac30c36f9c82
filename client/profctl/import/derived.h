/* Columns that are no fields of a run, but from which some follow. */
#pragma once

#include "client/profctl/import/import-file.h"

/* Schedulers count whole seconds, and a run of 0 s would teach nothing. */
#define UNDER_A_SECOND_S 0.5

/* started_at, or cpu_percent, which is read as a share of one core. Else NULL. */
const struct field *derived_find(const char *name);

/* Takes these out of a run's record, and fills in what they show and it lacks. */
int derived_apply(struct row *row, struct error *error);

/* A column headed cpus. It is the number of cores, unless the run has that from elsewhere. */
extern const struct field cpus_field;

/* Takes it out of a row that has `id_values`. `has_cpu_time` is whether a column gave cpu_s. */
void derived_take_cpus(struct row *row, bool has_cpu_time);

/* Removes a figure from a record and returns it, or UNKNOWN. */
double record_take_figure(json_t *record, const char *name);

/* Does nothing if the figure is not finite, or the record has one already. */
void record_offer_figure(json_t *record, const char *name, double value);

/* Sums of times are rounded, so that one instant compares equal however it was worked out. */
static inline double to_the_millisecond(double seconds) {
    return round(seconds * 1000) / 1000;
}
