/* The parts of the page. Each subject has a sentence or two for the summary, and a section. */
#pragma once

#include "client/profctl/report/replays.h"
#include "client/profctl/report/tallies.h"

void waste_write_summary(struct buffer *out, const json_t *report);
void waste_write_headline_figures(struct buffer *out, const json_t *report);
/* Its second row of charts compares the groups of `by`. */
void waste_write_section(struct buffer *out, const json_t *report, enum grouping by);

void predictions_write_summary(struct buffer *out, const struct replays *replays);
void predictions_write_section(struct buffer *out, const struct replays *replays);

void waits_write_summary(struct buffer *out, const struct replays *replays);
void waits_write_section(struct buffer *out, const struct replays *replays);

/* Whether any row of that grouping has a name. */
bool tables_have_names(const json_t *report, enum grouping by);
void tables_write_section(struct buffer *out, const json_t *report);
