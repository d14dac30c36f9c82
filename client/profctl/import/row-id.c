#include "client/profctl/import/row-id.h"

#include <stdlib.h>
#include <string.h>

#include "client/support/submission.h"
#include "common/base/alloc.h"

void row_ids_done(struct row_ids *ids) {
    intmap_done(&ids->seen);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Ids are in users' stores, so a column that is read only now must not change them. */
static bool counts_for_id(const char *key) {
    return !submission_has_field(key) && strcmp(key, "mhz") != 0 && strcmp(key, "gpu_s") != 0;
}

/* The members that are text or figures, by rising name. */
static void hash_members(struct hash *hash, json_t *object) {
    CLEANUP(freep) const char **keys = xcalloc(json_object_size(object) + 1, sizeof *keys);
    size_t count = 0;
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        if ((json_is_string(value) || json_is_number(value)) && counts_for_id(key))
            keys[count++] = key;
    qsort(keys, count, sizeof *keys, compare_keys);

    for (size_t i = 0; i < count; i++) {
        hash_add_string(hash, keys[i]);
        if (json_text(object, keys[i]))
            hash_add_string(hash, json_text(object, keys[i]));
        else
            hash_add_number(hash, json_figure(object, keys[i]));
    }
    hash_add_string(hash, "");
}

struct hash row_hash_values(json_t *run) {
    struct hash hash = HASH_INIT;
    json_t *phase;
    size_t i;

    hash_members(&hash, run);
    json_array_foreach (json_member(run, "phases"), i, phase)
        hash_members(&hash, phase);
    return hash;
}

void row_ids_next(struct row_ids *ids, json_t *run, const char *path,
                  char id[static HASH_HEX_SIZE]) {
    struct hash hash = row_hash_values(run);

    if (!json_member(run, "ended_at"))
        hash_add_string(&hash, basename(path));

    uint64_t earlier = intmap_get(&ids->seen, hash_fold(hash));
    intmap_put(&ids->seen, hash_fold(hash), earlier + 1);
    hash_add_number(&hash, (double)earlier);
    hash_to_hex(hash, id);
}
