#include "client/profctl/report/ceilings.h"

#include "client/profctl/report/tallies.h"
#include "common/base/alloc.h"
#include "common/records/quantity.h"
#include "common/wire/records.h"

/* The requests of fewer users show only their habits. */
#define LEAST_USERS 5

struct partition {
    struct index_entry entry;
    double most[N_QUANTITIES];
    uint64_t users[LEAST_USERS]; /* hashes of the first ones */
    size_t n_users;
};

void ceilings_done(struct ceilings *ceilings) {
    for (struct index_entry *entry; (entry = index_pop(&ceilings->partitions));)
        index_entry_free(entry);
}

static void note_user(struct partition *partition, const struct run *run) {
    CLEANUP(freep) char *user = user_of_run(run);
    uint64_t key = hash_of_string(user ? user : "");

    for (size_t i = 0; i < partition->n_users; i++)
        if (partition->users[i] == key)
            return;
    if (partition->n_users < LEAST_USERS)
        partition->users[partition->n_users++] = key;
}

void ceilings_learn(struct ceilings *ceilings, const struct backlog *runs) {
    for (size_t i = 0; i < runs->count; i++) {
        CLEANUP(run_done) struct run run = {0};
        json_auto_t *record = backlog_run(runs, i, &run);
        struct partition *partition =
            INDEX_ENSURE(&ceilings->partitions, json_word(record, "partition"), struct partition);

        note_user(partition, &run);
        /* A job with no limit was given what it took. */
        for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
            partition->most[quantity] =
                fmax(partition->most[quantity],
                     known_or(quantity_requested(quantity, &run.job_request),
                              run.measures.all[quantities[quantity].measure]));
    }
}

double ceiling_of(const struct ceilings *ceilings, const char *partition, enum quantity quantity) {
    const struct index_entry *entry = index_find(&ceilings->partitions, partition);
    const struct partition *found = entry ? CONTAINER_OF(entry, struct partition, entry) : NULL;

    return found && found->n_users == LEAST_USERS && found->most[quantity] > 0
               ? found->most[quantity]
               : UNKNOWN;
}
