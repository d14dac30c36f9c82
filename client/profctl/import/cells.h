/* One row of a CSV file, cut into cells. All zeros is an empty row. */
#pragma once

#include "client/profctl/import/source.h"
#include "common/base/error.h"

struct cells {
    struct buffer texts; /* each with its NUL, and without the spaces around it */
    size_t *starts;      /* in `texts` */
    size_t count, capacity;
    size_t filled; /* up to the last that is not empty */
    size_t lines;  /* that the row takes up; 1 after an error */
};

void cells_done(struct cells *cells);

void cells_add(struct cells *cells, const char *text, size_t length);
/* Keeps that many, which it must have. */
void cells_truncate(struct cells *cells, size_t count);
bool cells_equal(const struct cells *a, const struct cells *b);

/* Reads the row that starts that many lines ahead, where there must be a line. */
int cells_read(struct cells *cells, struct source *source, size_t ahead, char separator,
               struct error *error);

static inline const char *cells_at(const struct cells *cells, size_t column) {
    return cells->texts.data + cells->starts[column];
}
