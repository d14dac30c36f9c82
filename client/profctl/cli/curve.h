/* A power curve for people: the drawing, and what it rests on. */
#pragma once

#include "common/wire/json.h"

/* `node` is the parameter as sent, and `result` that of power.get. It must have a curve. */
void curve_show(const json_t *node, const json_t *result);
