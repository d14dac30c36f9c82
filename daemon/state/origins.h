/* Which events of each origin a log has had. All zeros is an empty table.
 *
 * Every start of every node is an origin, so a large site has a million. They are therefore kept
 * in one array for each store, without their names. A pointer to one lasts until the next is added.
 */
#pragma once

#include "common/base/index.h"
#include "common/base/ranges.h"
#include "common/base/serializer.h"
#include "common/records/origin-name.h"

struct origin {
    uint64_t start;
    int64_t first_seq;
    int64_t latest_seq;     /* one less than the first while it has had none */
    struct ranges *gaps;    /* between those two; NULL for none */
    int64_t retired_seq;    /* the latest that retention has deleted, or 0 */
    int64_t weight_seq;     /* of the event that set the weight */
    uint8_t weight_percent; /* its setting; 0 for the default */
};

struct origins {
    struct index stores;
    double missing; /* the numbers in all gaps */
};

void origins_done(struct origins *origins);

/* NULL if the log has had nothing of it. */
const struct origin *origins_find(const struct origins *origins, const char *name);
struct origin *origins_ensure(struct origins *origins, const struct origin_name *name);

/* The origin after the one named, whose name it writes there. "" gives the first, and NULL is the
 * end. They come by store, and then by first number. */
const struct origin *origins_next(const struct origins *origins,
                                  char name[static ORIGIN_NAME_SIZE]);

void origins_add_seqs(struct origins *origins, struct origin *origin, struct range seqs);

/* Events that retention has deleted count as had. These take NULL, which has had nothing. */
bool origin_has(const struct origin *origin, struct range seqs);
int64_t origin_latest_seq(const struct origin *origin);

/* The numbers that it has had. The caller frees them. */
struct ranges origin_seqs(const struct origin *origin);

/* Reads into an empty table. */
void serialize_origins(struct serializer *serializer, struct origins *origins);
