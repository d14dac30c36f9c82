#include "daemon/system/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/stats/average.h"
#include "daemon/system/ini.h"
#include "daemon/system/name-service.h"
#include "daemon/system/slurm-user.h"

#define DIGITS "0123456789"

static const struct number_setting {
    const char *section, *key;
    size_t offset;
    double usual, least, most;
    bool is_whole;
} numbers[] = {
    {"limits", "tasks_per_user", offsetof(struct config, tasks), 10000, 0, 1e9, true},
    {"limits", "history_mib_per_user", offsetof(struct config, history_mib), 256, 0, 1e9},
    {"limits", "connections_per_user", offsetof(struct config, connections), 1024, 1, 1e9, true},
    {"limits", "live_jobs_per_user", offsetof(struct config, live_jobs), 256, 0, 1e9, true},
    {"store", "memory_mib", offsetof(struct config, memory_mib), 512, 1, 1e9},
    {"store", "retention_days", offsetof(struct config, retention_days), 0, 0, 1e6},
    {"model", "weight", offsetof(struct config, weight), DEFAULT_WEIGHT_PERCENT, 1, 100, true},
    {"model", "padding", offsetof(struct config, padding), 3, 0, 100},
};

static double *number_in(struct config *config, const struct number_setting *setting) {
    return (double *)((char *)config + setting->offset);
}

static void add_account(struct account_list *list, uid_t uid, char *name) {
    list->accounts =
        xgrow(list->accounts, &list->capacity, list->count + 1, sizeof *list->accounts);
    list->accounts[list->count].uid = uid;
    list->accounts[list->count++].name = name;
}

static int add_accounts(struct account_list *list, const char *key, const char *value,
                        struct error *error) {
    CLEANUP(freep) char *names = xstrdup(value);
    char *rest;

    for (const char *name = strtok_r(names, ", \t", &rest); name;
         name = strtok_r(NULL, ", \t", &rest)) {
        uid_t uid;

        if (!account_find_uid(name, &uid))
            return error_set(error, -EINVAL, "%s: no user is named \"%s\"", key, name);
        add_account(list, uid, account_name(uid));
    }
    return 0;
}

/* Slurm may be installed after profd has started, so the account need not exist yet. */
static void add_slurm_user(void *schedulers, const char *name) {
    uid_t uid;

    add_account(schedulers, account_find_uid(name, &uid) ? uid : NO_UID, xstrdup(name));
}

static int set_flag(bool *flag, const char *key, const char *value, struct error *error) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};

    for (size_t i = 0; i < ELEMENTS(words); i++)
        if (strcasecmp(words[i], value) == 0) {
            *flag = i % 2;
            return 0;
        }
    return error_set(error, -EINVAL, "%s must be yes or no, got \"%s\"", key, value);
}

/* As in 10.000, which is ten to some and ten thousand to others. */
static bool may_group_thousands(const char *value) {
    size_t lead = strspn(value, DIGITS);

    return lead >= 1 && lead <= 3 && *value != '0' && value[lead] == '.' &&
           strspn(value + lead + 1, DIGITS) == 3 && !value[lead + 4];
}

static int set_number(struct config *config, const struct number_setting *setting,
                      const char *value, struct error *error) {
    char *end;
    double number = strtod(value, &end);

    if (end == value || *end || !(number >= setting->least && number <= setting->most) ||
        (setting->is_whole && number != floor(number)))
        return error_set(error, -EINVAL, "%s must be a %snumber from %.0f to %.0f, got \"%s\"",
                         setting->key, setting->is_whole ? "whole " : "", setting->least,
                         setting->most, value);
    if (may_group_thousands(value) && number * 1000 <= setting->most)
        return error_set(error, -EINVAL, "%s: \"%s\" could mean %g or %.0f; write one of those",
                         setting->key, value, number, number * 1000);
    *number_in(config, setting) = number;
    return 0;
}

static int check_section(UNUSED void *context, const char *section, struct error *error) {
    bool is_known = strcasecmp(section, "access") == 0;

    for (size_t i = 0; i < ELEMENTS(numbers); i++)
        is_known |= strcasecmp(numbers[i].section, section) == 0;
    return is_known ? 0 : error_set(error, -EINVAL, "no section is named \"%s\"", section);
}

static int set(void *context, const char *section, const char *key, const char *value,
               struct error *error) {
    struct config *config = context;
    const struct number_setting *number = NULL;
    struct account_list *list = strcasecmp(key, "admins") == 0       ? &config->admins
                                : strcasecmp(key, "schedulers") == 0 ? &config->schedulers
                                                                     : NULL;

    for (size_t i = 0; i < ELEMENTS(numbers); i++)
        if (strcasecmp(numbers[i].key, key) == 0)
            number = &numbers[i];
    if (!number && !list && strcasecmp(key, "private_tasks") != 0)
        return error_set(error, -EINVAL, "no setting is named \"%s\"", key);

    const char *home = number ? number->section : "access";
    if (strcasecmp(section, home) != 0)
        return error_set(error, -EINVAL, "%s belongs under [%s]", key, home);
    if (number)
        return set_number(config, number, value, error);
    return list ? add_accounts(list, key, value, error)
                : set_flag(&config->private_tasks, key, value, error);
}

int config_load(struct config *config, const char *path, struct error *error) {
    const char *name = path ? path : DEFAULT_CONFIG;

    *config = (struct config){.private_tasks = true};
    for (size_t i = 0; i < ELEMENTS(numbers); i++)
        *number_in(config, &numbers[i]) = numbers[i].usual;
    add_account(&config->admins, 0, xstrdup("root"));
    add_account(&config->admins, geteuid(), account_name(geteuid()));
    add_slurm_user(&config->schedulers, "slurm");
    slurm_user_find(add_slurm_user, &config->schedulers);

    /* A link that leads nowhere is not the same as having no settings. */
    if (!path && lstat(name, &(struct stat){0}) < 0 && errno == ENOENT)
        return 0;

    FILE *file = fopen(name, "re");
    if (!file)
        return error_set(error, -EINVAL, "cannot read %s: %s", name, strerror(errno));

    int r = ini_read(file, name, &(struct ini_handler){check_section, set, config}, error);
    (void)fclose(file);
    return r;
}

static void account_list_done(struct account_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->accounts[i].name);
    free(list->accounts);
}

void config_done(struct config *config) {
    account_list_done(&config->admins);
    account_list_done(&config->schedulers);
    *config = (struct config){0};
}

const struct account *account_list_find_uid(const struct account_list *list, uid_t uid) {
    for (size_t i = 0; i < list->count; i++)
        if (list->accounts[i].uid == uid)
            return &list->accounts[i];
    return NULL;
}

const struct account *account_list_find_name(const struct account_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->accounts[i].name, name) == 0)
            return &list->accounts[i];
    return NULL;
}
