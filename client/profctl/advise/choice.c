#include "client/profctl/advise/choice.h"

#include <fnmatch.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/model/model.h"

#define USER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.@-"

/* Of the USER in USER/..., or 0. */
static size_t owner_length(const char *task) {
    size_t length = strspn(task, USER_CHARACTERS);

    return task[length] == '/' && task[length + 1] ? length : 0;
}

/* The caller, as the daemon names them. But a history of one user's jobs is about that user. */
static json_t *usual_user(const json_t *tasks) {
    const struct passwd *caller = getpwuid(geteuid());
    const char *first = json_word(json_array_get(tasks, 0), "task");
    size_t length = owner_length(first);

    for (size_t i = 1; i < json_array_size(tasks); i++)
        if (strncmp(json_word(json_array_get(tasks, i), "task"), first, length + 1) != 0)
            length = 0;
    if (length > 0)
        return must(json_stringn(first, length));
    return must(caller ? json_string_nocheck(caller->pw_name) : json_sprintf("%u", geteuid()));
}

static bool matches(const json_t *patterns, const char *task, const char *name) {
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        const char *pattern = json_string_value(json_array_get(patterns, i));

        if (strcmp(pattern, name) == 0 || strcmp(pattern, task) == 0 ||
            fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, task, 0) == 0)
            return true;
    }
    return !patterns;
}

json_t *choose_tasks(const json_t *tasks, struct task_choice choice, size_t *ret_of_others) {
    json_auto_t *usual = usual_user(tasks);
    const char *user = choice.user ? choice.user : json_string_value(usual);
    json_t *chosen = must(json_object()), *item;
    size_t i;

    *ret_of_others = 0;
    json_array_foreach (tasks, i, item) {
        const char *task = json_word(item, "task");
        bool is_own = task_name_is_of(task, user) && task[strlen(user) + 1];
        const char *step = is_own ? task + strlen(user) + 1 : task;
        size_t prefix_length = strlen(choice.prefix);

        if (strncmp(step, choice.prefix, prefix_length) != 0 || !step[prefix_length] ||
            !matches(choice.patterns, task, step))
            continue;

        const char *name = choice.is_for_workflow ? step + prefix_length : task;

        /* As in a query, a user's own task comes before a shared one of that name. */
        if (!is_own && owner_length(task) > 0 && (choice.is_for_workflow || choice.user))
            ++*ret_of_others;
        else if (is_own || !json_member(chosen, name))
            json_put(chosen, name, json_incref(item));
    }
    return chosen;
}
