/* Why a command that should have been traced was not, as far as only the wrapper can tell. */
#pragma once

#include "client/profctl/run/watch.h"

/* Prints at most one line, and none if a rank has said why. `has_files` is whether ranks wrote into
 * the job's directory, and `expects_files` whether those on other nodes would have. */
void untraced_explain(const struct watch *watch, const char *const *words, const json_t *record,
                      bool expects_files, bool has_files);
