/* The memory of what a call gives, all of which one profd_result_free() releases. */
#pragma once

#include <errno.h>
#include <jansson.h>

#include "common/base/error.h"

#define out_of_memory(error) error_set(error, -ENOMEM, "out of memory")

/* Zeroed memory, or NULL. The result holds on to `json`, if any, so that it can borrow its strings.
 */
void *result_new(size_t size, json_t *json);

/* A zeroed array that is freed with the result, or NULL. */
void *result_add(void *result, size_t count, size_t item_size);
