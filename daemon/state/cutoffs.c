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

int64_t cutoff_of_name(const struct index *erased, const char *name) {
    char digest[HASH_HEX_SIZE];

    if (erased->count == 0)
        return 0;
    user_digest(name, digest);
    return cutoff_of(erased, digest);
}

int64_t cutoff_of_user(const struct index *erased, const char *user) {
    return user && !strchr(user, '/') ? cutoff_of_name(erased, user) : 0;
}

int64_t cutoff_of_owner(const struct index *erased, const char *task) {
    return task && strchr(task, '/') ? cutoff_of_name(erased, task) : 0;
}
