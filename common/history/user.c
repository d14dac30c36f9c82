#include "common/history/user.h"

#include <stdlib.h>

#include "common/base/alloc.h"

/* About the last ten new names count. */
#define ADVANTAGE_WEIGHT_PERCENT 10

struct user *user_new(const char *name) {
    struct user *user = xcalloc(1, sizeof *user);

    user->entry.name = xstrdup(name);
    return user;
}

void user_free(struct user *user) {
    if (!user)
        return;

    ring_done(&user->ring);
    free(user->entry.name);
    free(user);
}

void user_add_sample(struct user *user, struct sample *sample) {
    sample->user = user;
    ring_insert(&user->ring, sample, USER_RING_RUNS);
}

void user_drop_sample(const struct sample *sample) {
    if (sample->user)
        ring_drop(&sample->user->ring, sample->task, &(uint64_t){sample->id_key});
}

static double accuracy(double guess, double truth) {
    return fmin(guess, truth) / fmax(guess, truth);
}

void user_judge_guesses(struct user *user, enum quantity quantity, double by_other_tasks,
                        double request, double truth) {
    if (by_other_tasks > 0 && request > 0 && truth > 0)
        weighted_average_add(&user->advantage[quantity],
                             accuracy(by_other_tasks, truth) - accuracy(request, truth),
                             ADVANTAGE_WEIGHT_PERCENT);
}

bool user_requests_are_better(const struct user *user, enum quantity quantity) {
    const struct weighted_average *advantage = &user->advantage[quantity];

    /* The request caps the other tasks' guess, so one that was far too high shows as a tie. */
    return advantage->count > 0 && advantage->value <= 0;
}
