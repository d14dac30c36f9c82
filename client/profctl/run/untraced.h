/* Why a command that should have been traced was not, as far as only the wrapper can tell. */
#pragma once

#include "client/profctl/run/watch.h"

/* Prints at most one line, and none if a rank has said why. `expects_files` is whether each rank,
 * on any node, was to write a file for the follower. */
void untraced_explain(const struct watch *watch, const char *const *words, const json_t *record,
                      bool expects_files, size_t n_files);
