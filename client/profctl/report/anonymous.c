#include "client/profctl/report/anonymous.h"

#include "client/profctl/report/tallies.h"
#include "common/base/alloc.h"

/* `aliases` has an object for each grouping, from names to what stands for them. */
static void rename_member(json_t *row, enum grouping by, json_t *aliases) {
    const char *key = grouping_names[by], *name = json_text(row, key);
    json_t *given = json_array_get(aliases, by);

    if (!name)
        return;
    if (!json_member(given, name))
        json_put(given, name, json_sprintf("%s %zu", key, json_object_size(given) + 1));
    json_object_set(row, key, json_member(given, name));
}

static void rename_within_task(json_t *task, json_t *aliases) {
    json_t *user;
    size_t i;

    json_object_del(task, "worst_id");
    rename_member(task, BY_USER, aliases);
    json_array_foreach (json_member(task, "users"), i, user)
        rename_member(user, BY_USER, aliases);
}

void report_anonymise(json_t *report) {
    json_auto_t *aliases = must(json_array());
    json_t *row;
    size_t i;

    for (enum grouping by = 0; by < N_GROUPINGS; by++) {
        json_push(aliases, json_object());
        json_array_foreach (json_member(report, grouping_plurals[by]), i, row)
            rename_member(row, by, aliases);
    }
    rename_member(report, BY_USER, aliases);

    json_array_foreach (json_member(report, "tasks"), i, row)
        rename_within_task(row, aliases);
    for (enum grouping by = BY_USER; by < N_GROUPINGS; by++)
        json_array_foreach (json_member(report, grouping_plurals[by]), i, row) {
            rename_member(json_member(row, "first_task"), BY_TASK, aliases);
            rename_within_task(json_member(row, "first_task"), aliases);
        }
}
