/* The unit that a heading such as runtime_ms or "Memory (GB)" hints at. */
#pragma once

#include "common/wire/field.h"

bool heading_names_unit(const struct field *field, const char *heading);

/* Refuses a heading that names another unit than the field's own. Reading runtime_ms as seconds
 * would go unnoticed, and so would a wrong guess at mem_kb, so the user has to say. */
int heading_check_unit(const struct field *field, const char *heading, struct error *error);
