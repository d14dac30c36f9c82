/* A power curve for people: the drawing, and what it rests on. */
#pragma once

#include "common/wire/json.h"

/* Of power.get, whose result must have a curve. */
void curve_show(const json_t *params, const json_t *result);
