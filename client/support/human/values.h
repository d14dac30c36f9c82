/* From what was typed for a field, in an option or a cell, to its value on the wire. */
#pragma once

#include "client/support/human/spelling.h"
#include "common/wire/field.h"

/* `label` is what the person called the field. Ranges are left to the record's decoder. */
int value_parse(const struct field *field, const char *label, const char *text,
                struct spelling *spelling, json_t **ret, struct error *error);
