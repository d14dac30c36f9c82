#include "common/history/user.h"

#include <stdlib.h>

#include "common/base/alloc.h"

void user_init(struct user *user, const char *name) {
    *user = (struct user){.entry.name = xstrdup(name)};
}

void user_done(struct user *user) {
    ring_done(&user->ring);
    free(user->entry.name);
}

void user_add_sample(struct user *user, struct sample *sample) {
    sample->user = user;
    ring_insert(&user->ring, sample, USER_RING_RUNS);
}

void user_drop_sample(const struct sample *sample) {
    if (sample->user)
        ring_drop(&sample->user->ring, sample->name->key, &(uint64_t){sample->id_key});
}
