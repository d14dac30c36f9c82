/* The structs that a caller fills, added to an object as parameters. The daemon judges the values.
 */
#pragma once

#include <jansson.h>

#include "client/libprofd/profd.h"
#include "common/base/error.h"

int request_add_question(json_t *params, const struct profd_question *question,
                         struct error *error);
int request_add_rank_options(json_t *params, const struct profd_rank_options *options,
                             struct error *error);

/* A run without an id gets a random one, which makes it safe to send again. */
int request_add_run(json_t *params, const struct profd_run *run, struct error *error);

/* These make arrays: of a query's parameters for each question, and of the names before NULL. */
int request_list_questions(const struct profd_question *questions, size_t count, json_t **ret,
                           struct error *error);
int request_list_members(const char *const *members, json_t **ret, struct error *error);
