/* A report as one page of HTML, which loads nothing and needs its script only to sort tables. */
#pragma once

#include "client/profctl/archive/output-file.h"
#include "client/profctl/report/replays.h"
#include "client/profctl/report/tallies.h"

/* As output_file_open(), but it refuses to replace a file that is not a page. */
int page_open_file(struct output_file *file, const char *path, struct error *error);

/* The report must have every grouping, and its periods. The charts compare the groups of `by`, or
 * for BY_TASK the widest grouping that tells jobs apart. */
void page_write(struct buffer *out, const json_t *report, const struct replays *replays,
                enum grouping by);
