/* Slurm's classic fair share, with equal shares for the users who have run anything lately. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct user_usage {
    double cores;  /* in use now */
    double core_s; /* decayed */
    double counted_at;
};

struct fair_share {
    double weight_s; /* the lead of a user who has used nothing */
    size_t n_users;
    struct user_usage *usage;
    double *leads_s; /* by user: as if their jobs had waited so much longer */
};

void fair_share_init(struct fair_share *share, size_t n_users, double weight_s);
void fair_share_done(struct fair_share *share);

/* `cores` is negative when a job ends. */
void fair_share_count(struct fair_share *share, uint32_t user, double cores, double now);

void fair_share_update_leads(struct fair_share *share, double now);
