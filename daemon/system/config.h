/* The settings of profd.conf. profd.conf(5) describes them. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/macros.h"

#define DEFAULT_CONFIG "/etc/profd/profd.conf"

struct account {
    uid_t uid; /* NO_UID if the account did not exist when the settings were read */
    char *name;
};

#define NO_UID ((uid_t)-1)

struct account_list {
    struct account *accounts;
    size_t count, capacity;
};

struct config {
    struct account_list admins;     /* root and the daemon's own user come first */
    struct account_list schedulers; /* Slurm's user too */
    bool private_tasks;

    /* For each ordinary user. */
    double tasks, history_mib, connections, live_jobs;

    double memory_mib;
    double retention_days; /* 0 keeps everything */
    double weight, padding;
};

/* NULL is the default file, which need not exist. Asks the disk and the name service. config_done()
 * is due whatever the result. */
int config_load(struct config *config, const char *path, struct error *error);
void config_done(struct config *config);

static inline size_t config_memory_bytes(const struct config *config) {
    return (size_t)fmin(config->memory_mib * MIB, (double)(SIZE_MAX / 4));
}

static inline double config_retention_s(const struct config *config) {
    return config->retention_days * 86400;
}

/* NULL if it is not in the list. */
const struct account *account_list_find_uid(const struct account_list *list, uid_t uid);
const struct account *account_list_find_name(const struct account_list *list, const char *name);
