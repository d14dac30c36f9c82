/* The watts in what a power tool prints. */
#pragma once

#include "common/base/error.h"

/* Takes the DCMI report of ipmitool or FreeIPMI, or one number with an optional "W" or "Watts". */
int printout_parse(const char *text, double *ret_w, struct error *error);
