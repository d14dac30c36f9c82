#include "daemon/state/cutoffs.h"

#include "daemon/state/serialized-names.h"

struct cutoff {
    struct index_entry entry;
    int64_t stamp;
};

static struct cutoff *find(const struct index *cutoffs, const char *name) {
    struct index_entry *entry = index_find(cutoffs, name);
    return entry ? CONTAINER_OF(entry, struct cutoff, entry) : NULL;
}

void cutoffs_done(struct index *cutoffs) {
    for (struct index_entry *entry; (entry = index_pop(cutoffs));)
        index_entry_free(entry);
}

int64_t cutoff_of(const struct index *cutoffs, const char *name) {
    const struct cutoff *cutoff = find(cutoffs, name);

    return cutoff ? cutoff->stamp : 0;
}

void cutoff_raise(struct index *cutoffs, const char *name, int64_t stamp) {
    struct cutoff *cutoff = INDEX_ENSURE(cutoffs, name, struct cutoff);

    cutoff->stamp = stamp_later(cutoff->stamp, stamp);
}

void cutoff_remove(struct index *cutoffs, const char *name) {
    struct cutoff *cutoff = find(cutoffs, name);

    if (cutoff) {
        index_remove(cutoffs, &cutoff->entry);
        index_entry_free(&cutoff->entry);
    }
}

void serialize_cutoffs(struct serializer *serializer, struct index *cutoffs) {
    for (struct serialized_names names = serialize_names(serializer, cutoffs);
         serialize_next_name(&names);) {
        int64_t stamp = cutoff_of(cutoffs, names.name);

        SERIALIZE_UP_TO(serializer, stamp, MAX_STAMP);
        cutoff_raise(cutoffs, names.name, stamp);
    }
}

void user_digest(const char *name, char digest[static HASH_HEX_SIZE]) {
    struct hash hash = HASH_INIT;

    hash_add(&hash, name, strcspn(name, "/"));
    /* Mixed down to 64 bits, since FNV alone can be worked back to a short name. */
    hash_to_hex((struct hash){.low = hash_fold(hash)}, digest);
}

static bool has_digest(const char *name, const char *digest) {
    char own[HASH_HEX_SIZE];

    user_digest(name, own);
    return strcmp(own, digest) == 0;
}

bool task_has_owner_digest(const char *task, const char *digest) {
    return strchr(task, '/') && has_digest(task, digest);
}

bool user_has_digest(const char *user, const char *digest) {
    return !strchr(user, '/') && has_digest(user, digest);
}
