#include "client/profctl/queue/fair-share.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/alloc.h"

/* The default of PriorityDecayHalfLife. */
#define HALF_LIFE_S (7 * 86400.0)
/* A user whose usage has decayed below this has no share. */
#define NEGLIGIBLE_CORE_S 1

void fair_share_init(struct fair_share *share, size_t n_users, double weight_s) {
    *share = (struct fair_share){weight_s, n_users, xcalloc(n_users, sizeof *share->usage),
                                 xcalloc(n_users, sizeof *share->leads_s)};
}

void fair_share_done(struct fair_share *share) {
    free(share->usage);
    free(share->leads_s);
}

void fair_share_count(struct fair_share *share, uint32_t user, double cores, double now) {
    struct user_usage *usage = &share->usage[user];

    if (usage->cores > 0 || usage->core_s > 0) {
        double lost = -expm1((usage->counted_at - now) * M_LN2 / HALF_LIFE_S);

        usage->core_s += lost * (usage->cores * HALF_LIFE_S / M_LN2 - usage->core_s);
    }
    usage->cores += cores;
    usage->counted_at = now;
}

void fair_share_update_leads(struct fair_share *share, double now) {
    double total_core_s = 0, n_active = 0;

    for (uint32_t user = 0; user < share->n_users; user++) {
        fair_share_count(share, user, 0, now);
        total_core_s += share->usage[user].core_s;
        n_active += share->usage[user].core_s >= NEGLIGIBLE_CORE_S;
    }
    for (size_t user = 0; user < share->n_users; user++) {
        double shares_used = n_active > 0 ? n_active * share->usage[user].core_s / total_core_s : 0;

        share->leads_s[user] = share->weight_s * exp2(-shares_used);
    }
}
