/* The Key=value pairs in which scontrol shows a node or a partition. */
#pragma once

#include "common/wire/json.h"

/* Gives an object of strings, with "" for "(null)". The text is cut up. */
json_t *scontrol_parse_pairs(char *text);

/* UNKNOWN unless the value is a whole number above 0. */
double scontrol_figure(const json_t *pairs, const char *key);
