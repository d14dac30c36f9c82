#include "daemon/service/trust.h"

#include "common/base/alloc.h"
#include "common/wire/field.h"

int trust_delegate(const struct config *config, struct caller *caller, const json_t *original,
                   json_t *params, struct error *error) {
    static const struct field as_user_field[] = {{"as_user", 0, UNIT_NAME}, {0}};
    json_auto_t *given = must(json_pack("{sO*}", "as_user", json_member(original, "as_user")));
    const char *user = NULL;

    json_object_del(params, "as_user");

    int r = FIELDS_DECODE(given, error, {as_user_field, &user});
    if (r < 0 || !user || strcmp(user, caller->user) == 0)
        return r;
    if (!caller->trusted)
        return error_set(error, -EPERM, "only an admin may act as another user");
    if (strchr(user, '/'))
        return error_set(error, -EINVAL, "as_user must not have a slash");

    *caller = (struct caller){user, account_list_find_name(&config->admins, user),
                              account_list_find_name(&config->schedulers, user)};
    return 0;
}

static bool names_another_user(const struct caller *caller, const json_t *params) {
    return json_text(params, "user") && strcmp(json_text(params, "user"), caller->user) != 0;
}

static json_t *own_task(const struct caller *caller, const char *task) {
    return must(json_sprintf("%s/%s", caller->user, task));
}

int trust_confine_write(const struct caller *caller, json_t *params, struct error *error) {
    const char *task = json_word(params, "task");

    if (names_another_user(caller, params))
        return error_set(error, -EPERM, "%s may not record runs as another user", caller->user);
    /* A task that is missing or no text is for the method to complain of. */
    if (!*task || task_name_is_of(task, caller->user))
        return 0;
    if (strchr(task, '/'))
        return error_set(error, -EPERM,
                         "a name with a slash is of the user before it, and %s may only write to "
                         "%s/...",
                         caller->user, caller->user);

    json_put(params, "task", own_task(caller, task));
    return 0;
}

int trust_confine_asked(const struct config *config, const struct caller *caller,
                        const struct model *model, const char **task, const char *user,
                        char own[static OWN_TASK_SIZE], struct error *error) {
    if (caller->trusted)
        return 0;
    if (!trust_may_see(config, caller, *task) ||
        (!trust_sees_all(config, caller) && user && strcmp(user, caller->user) != 0))
        return error_set(error, -EPERM, "on this site, other users' tasks are private");
    if (**task && !strchr(*task, '/') &&
        snprintf(own, OWN_TASK_SIZE, "%s/%s", caller->user, *task) < OWN_TASK_SIZE &&
        model_find_task_with_runs(model, own))
        *task = own;
    return 0;
}

int trust_confine_question(const struct config *config, const struct caller *caller,
                           const struct model *model, json_t *params, struct error *error) {
    const char *task = json_word(params, "task");
    char own[OWN_TASK_SIZE];

    int r =
        trust_confine_asked(config, caller, model, &task, json_text(params, "user"), own, error);
    if (task == own)
        json_put_text(params, "task", own);
    return r;
}

bool trust_sees_all(const struct config *config, const struct caller *caller) {
    return caller->trusted || caller->is_scheduler || !config->private_tasks;
}

bool trust_may_see(const struct config *config, const struct caller *caller, const char *task) {
    return trust_sees_all(config, caller) || !strchr(task, '/') ||
           task_name_is_of(task, caller->user);
}

bool trust_may_see_job(const struct config *config, const struct caller *caller,
                       const json_t *params) {
    const char *task = json_word(params, "task");

    return trust_sees_all(config, caller) || task_name_is_of(task, caller->user) ||
           (!strchr(task, '/') && !names_another_user(caller, params));
}

bool trust_may_see_run(const struct config *config, const struct caller *caller,
                       const struct task *asked, const struct sample *sample) {
    const char *task = sample->name->text;

    if (trust_sees_all(config, caller) || strchr(task, '/'))
        return trust_may_see(config, caller, task);
    if (sample->user && strcmp(sample->user->entry.name, caller->user) == 0)
        return true;

    /* A run that named no user is kept with whoever reported it, and is nobody's. */
    return asked && asked->name->key == sample->name->key &&
           !(ids_find(&asked->ids, sample->id_key).fields & HAS_USER);
}
