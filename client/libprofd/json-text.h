/* JSON to and from text, the same in whatever locale the calling program has chosen. */
#pragma once

#include <jansson.h>

#include "common/base/error.h"

/* Fails with -EINVAL or -ENOMEM. */
int json_text_read_object(const char *text, size_t length, json_t **ret, struct error *error);

/* Writes as much as fits, with no NUL or newline. Returns the whole length, or 0 without memory. */
size_t json_text_write(const json_t *json, char *text, size_t size);

/* Sets a member to a string that has yet to prove UTF-8. */
int json_text_set_string(json_t *object, const char *key, const char *text, struct error *error);

/* `what` names the text in a refusal. */
int json_text_new_string(const char *what, const char *text, json_t **ret, struct error *error);
