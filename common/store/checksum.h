/* The checksums of a store. They are in users' files, so their values must never change.
 * docs/design/store.md defines them. They show accidents, and are no defence against forgery. */
#pragma once

#include "common/store/event.h"

uint64_t checksum_of_event(const struct log_event *event);
uint64_t checksum_of_head(const struct log_head *head);
uint64_t checksum_of_meta(const char *key, const char *value);
