/* The rows of a Nextflow trace that has `script` or `env`. Nextflow writes those as they are, with
 * their line breaks, separators and quotes, so only the other cells show where they end. */
#pragma once

#include "client/profctl/import/cells.h"

bool nextflow_has_free_text(const struct cells *header);

/* As cells_read(), but after an error `lines` may be more than 1. */
int nextflow_read_row(struct cells *row, const struct cells *header, struct source *source,
                      size_t ahead, char separator, struct error *error);
