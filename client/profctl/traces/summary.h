/* What is in a trace, as JSON. profctl-trace(1) lists the members. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "common/wire/json.h"

/* The file must be seekable. After an error `ret` has what came before the damage, or stays as it
 * is if nothing did. A running or killed job's local file is -EINPROGRESS. */
int summarise_clog(FILE *file, int32_t rank, json_t **ret, struct error *error);
int summarise_slog1(FILE *file, json_t **ret, struct error *error);

/* Either, by content. */
int summarise_trace(FILE *file, int32_t rank, json_t **ret, struct error *error);

/* The same for an OTF2 archive. */
int summarise_otf2(const char *anchor, json_t **ret, struct error *error);

/* Prints a summary for people. */
void summary_show(const char *path, const json_t *summary);

/* The count and the lengths of some intervals. All zeros is none. */
struct lengths {
    double count, total_s, least_s, most_s;
};

static inline void lengths_join(struct lengths *lengths, struct lengths more) {
    if (more.count > 0 && (lengths->count == 0 || more.least_s < lengths->least_s))
        lengths->least_s = more.least_s;
    if (more.count > 0 && (lengths->count == 0 || more.most_s > lengths->most_s))
        lengths->most_s = more.most_s;
    lengths->count += more.count;
    lengths->total_s += more.total_s;
}

static inline void lengths_add(struct lengths *lengths, double length_s) {
    lengths_join(lengths, (struct lengths){1, length_s, length_s, length_s});
}

/* With count, total, min and max. */
json_t *lengths_to_json(struct lengths lengths);

/* With first, last and span. */
json_t *span_to_json(double first_s, double last_s);

/* A file's bytes as a JSON string that is safe to show. */
json_t *name_to_json(const char *bytes);

/* The object's member of that name, which is added as an empty object if it is absent. */
json_t *member_object(json_t *object, const char *key);

/* Adds to a figure that starts at 0. */
void member_add(json_t *object, const char *key, double amount);

/* Spells a rank as an object's key. */
struct rank_key {
    char text[12];
};
struct rank_key rank_key(uint32_t rank);
