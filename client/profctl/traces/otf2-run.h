/* From an OTF2 archive to the record of a run. */
#pragma once

#include "common/wire/json.h"

/* Adds the fields that the record lacks, the task and the id among them. */
int otf2_run(const char *anchor, json_t *record, struct error *error);
