/* The kinds of table. Each makes a layout of a row that may be its header, and changes nothing
 * else, since many rows are tried. */
#pragma once

#include "client/profctl/import/layout.h"

/* The row has no sign of being a header, so there is nothing to say about it. */
#define LAYOUT_NO_HEADER (-ENOENT)

/* Columns that are the fields of runs or of nodes, by their own names or through --map. */
int field_table_lay_out(struct layout *layout, const struct mapping *mapping, struct error *error);

/* Its two steps, for a table that also has columns of its own. The layout's kind must be set. */
int field_table_add_columns(struct layout *layout, const struct mapping *mapping,
                            struct error *error);
int field_table_finish(struct import_file *import, struct row *row, struct error *error);

bool snakemake_recognise(const struct cells *header);
int snakemake_lay_out(struct layout *layout, const struct import_file *import, struct error *error);

bool nextflow_recognise(const struct cells *header);
int nextflow_lay_out(struct layout *layout, const struct mapping *mapping, struct error *error);
