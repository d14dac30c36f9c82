#include "client/profctl/report/rows.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

static int compare_rows(const void *first, const void *second, void *order) {
    const json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;
    double x = known_or(json_figure(a, order), -1), y = known_or(json_figure(b, order), -1);
    const char *name = json_member(a, "task") ? "task" : "user";

    return x != y ? (x < y) - (x > y) : strcmp(json_word(a, name), json_word(b, name));
}

/* Of an object's values. */
static json_t *sorted(json_t *rows, const char *order) {
    CLEANUP(freep) json_t **items = xcalloc(json_object_size(rows) + 1, sizeof(json_t *));
    json_t *result = must(json_array()), *row;
    const char *name;
    size_t count = 0;

    json_object_foreach (rows, name, row)
        items[count++] = row;
    qsort_r(items, count, sizeof(json_t *), compare_rows, (void *)order);
    for (size_t i = 0; i < count; i++)
        json_push(result, json_incref(items[i]));
    return result;
}

static bool has_requests(const json_t *task) {
    return json_member(task, "requested_core_h") || json_member(task, "requested_gb_h");
}

/* The task once for each of its users, with the figures of that user's runs. */
static json_t *shares_of(json_t *task) {
    json_t *shares = must(json_array()), *user;
    size_t i;

    json_array_foreach (json_member(task, "users"), i, user) {
        json_t *share = must(json_copy(task));

        json_object_del(share, "users");
        json_object_update(share, user);
        json_push(shares, share);
    }
    if (i == 0)
        json_array_append(shares, task);
    return shares;
}

static json_t *owner_of(const json_t *task) {
    const char *name = json_word(task, "task"), *slash = strchr(name, '/');
    const json_t *users = json_member(task, "users");

    if (slash)
        return json_stringn(name, (size_t)(slash - name));
    return json_array_size(users) == 1
               ? json_incref(json_object_get(json_array_get(users, 0), "user"))
               : json_null();
}

json_t *report_tasks(const json_t *tasks, const char *user, const char *order) {
    json_auto_t *kept = must(json_object());
    json_t *task, *row;
    size_t i, j;

    json_array_foreach (tasks, i, task) {
        json_put(task, "user", owner_of(task));
        json_auto_t *rows = user ? shares_of(task) : must(json_pack("[O]", task));

        json_array_foreach (rows, j, row)
            if (has_requests(row) && (!user || strcmp(user, json_word(row, "user")) == 0))
                json_object_set(kept, json_word(row, "task"), row);
    }
    return sorted(kept, order);
}

static void add_up(json_t *sums, const json_t *task) {
    static const char *const figures[] = {
        "runs",          "timeouts",       "memory_kills", "requested_core_h",
        "unused_core_h", "requested_gb_h", "unused_gb_h",
    };
    bool partial =
        json_is_true(json_member(sums, "partial")) || json_is_true(json_member(task, "partial"));

    for (size_t i = 0; i < ELEMENTS(figures); i++) {
        double before = json_figure(sums, figures[i]), more = json_figure(task, figures[i]);
        double sum = known_or(before + more, fmax(before, more));

        json_put(sums, figures[i], known(sum) ? json_real(sum) : json_null());
    }
    json_put(sums, "partial", json_boolean(partial));
}

static void add_to_user(json_t *users, json_t *share, const char *order) {
    const char *name = json_word(share, "user");

    if (!json_member(users, name))
        json_put(users, name,
                 json_pack("{sOsO}", "user", json_object_get(share, "user"), "first_task", share));

    json_t *user = json_member(users, name), *first = json_member(user, "first_task");
    if (compare_rows(&share, &first, (void *)order) < 0)
        json_object_set(user, "first_task", share);
    add_up(user, share);
}

json_t *report_users(const json_t *tasks, const char *order) {
    json_auto_t *users = must(json_object());
    json_t *task, *share;
    size_t i, j;

    json_array_foreach (tasks, i, task) {
        json_auto_t *shares = shares_of(task);

        json_array_foreach (shares, j, share)
            add_to_user(users, share, order);
    }
    return sorted(users, order);
}

json_t *report_total(const json_t *tasks) {
    json_t *total = must(json_object()), *task;
    size_t i;

    add_up(total, NULL);
    json_array_foreach (tasks, i, task)
        add_up(total, task);
    return total;
}
