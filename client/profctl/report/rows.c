#include "client/profctl/report/rows.h"

#include <stdlib.h>

#include "client/profctl/report/scheduler-options.h"
#include "common/base/alloc.h"
#include "common/wire/records.h"

/* The cells that share a name. */
struct group {
    const char *name;
    struct cell *cells;
    size_t n_cells;
    struct tally tally;
};

struct groups {
    struct group *items;
    size_t count, capacity;
};

static void groups_done(struct groups *groups) {
    free(groups->items);
}

/* NULL comes last. */
static int compare_names(const char *a, const char *b) {
    return a == b ? 0 : a && b ? strcmp(a, b) : !a - !b;
}

/* All names count, so that sums are made in one order and give the same last digits. */
static int compare_cells(const void *first, const void *second, void *by) {
    const struct cell *a = first, *b = second;
    int order = 0;

    for (size_t i = 0; order == 0 && i < N_GROUPINGS; i++) {
        size_t name = (*(enum grouping *)by + i) % N_GROUPINGS;

        order = compare_names(a->names[name], b->names[name]);
    }
    return order;
}

/* In the order of their names. It reorders the cells of `whole`, and no others. */
static struct groups split(const struct group *whole, enum grouping by) {
    struct groups groups = {0};

    if (whole->n_cells > 0)
        qsort_r(whole->cells, whole->n_cells, sizeof *whole->cells, compare_cells, &by);
    for (size_t i = 0; i < whole->n_cells; i++) {
        struct cell *cell = &whole->cells[i];

        if (i == 0 || cell->names[by] != cell[-1].names[by]) {
            groups.items =
                xgrow(groups.items, &groups.capacity, groups.count + 1, sizeof(struct group));
            groups.items[groups.count++] = (struct group){cell->names[by], cell};
        }
        groups.items[groups.count - 1].n_cells++;
        tally_merge(&groups.items[groups.count - 1].tally, &cell->tally);
    }
    return groups;
}

static int compare_waste(const void *first, const void *second, void *order) {
    const enum waste_order orders[] = {*(enum waste_order *)order, ORDER_BY_WASTE, ORDER_BY_TIME};
    const struct group *a = first, *b = second;

    for (size_t i = 0; i < ELEMENTS(orders); i++) {
        double x = waste_amount(&a->tally.waste, orders[i]);
        double y = waste_amount(&b->tally.waste, orders[i]);

        if (x != y)
            return x < y ? 1 : -1;
    }
    return compare_names(a->name, b->name);
}

static bool has_figures(const struct waste *waste) {
    bool any = waste->gpus.jobs > 0;

    for (enum waste_order order = ORDER_BY_CORES; order < N_WASTE_ORDERS; order++)
        any |= waste_amount(waste, order) >= 0;
    return any;
}

/* Those that there is something to say of, worst first. */
static struct groups rank(const struct group *whole, enum grouping by, enum waste_order order) {
    struct groups groups = split(whole, by);
    size_t n_kept = 0;

    for (size_t i = 0; i < groups.count; i++)
        if (has_figures(&groups.items[i].tally.waste))
            groups.items[n_kept++] = groups.items[i];
    groups.count = n_kept;
    if (n_kept > 0)
        qsort_r(groups.items, n_kept, sizeof *groups.items, compare_waste, &order);
    return groups;
}

static void encode_sums(struct writer *writer, const struct tallies *tallies,
                        const struct waste *waste) {
    waste_encode(writer, waste);
    writer_bool(writer, "partial", tallies->is_partial);
}

static void encode_latest(struct writer *writer, const struct waste *waste) {
    if (waste->requests.runs == 0)
        return;
    writer_begin_object(writer, "latest");
    fields_encode(writer, request_fields, &waste->requests.latest);
    writer_end_object(writer);
}

static void encode_users_of_task(struct writer *writer, const struct group *task) {
    CLEANUP(groups_done) struct groups users = split(task, BY_USER);

    writer_string(writer, "user", users.count == 1 ? users.items[0].name : NULL);
    if (strchr(task->name, '/') || users.count == 0 || !users.items[0].name)
        return;

    writer_begin_array(writer, "users");
    for (const struct group *user = users.items; user < users.items + users.count; user++) {
        writer_begin_object(writer, NULL);
        writer_string(writer, "user", user->name);
        waste_encode(writer, &user->tally.waste);
        encode_latest(writer, &user->tally.waste);
        writer_end_object(writer);
    }
    writer_end_array(writer);
}

/* Where the task ran last, which decides what it can ask for and how. */
static void encode_site(struct writer *writer, const struct tallies *tallies,
                        const struct tally *task) {
    json_auto_t *latest =
        backlog_record(tallies->runs, task->latest_place > 0 ? task->latest_run : task->worst_run);
    const char *partition = json_word(latest, "partition");

    writer_string(writer, "scheduler", scheduler_of_id(json_word(latest, "id")));
    writer_number(writer, "ceiling_s", ceiling_of(&tallies->ceilings, partition, QUANTITY_TIME));
    writer_number(writer, "ceiling_bytes",
                  ceiling_of(&tallies->ceilings, partition, QUANTITY_MEMORY));
}

static void encode_task(struct writer *writer, const char *key, const struct tallies *tallies,
                        const struct group *task) {
    const struct waste *waste = &task->tally.waste;
    json_auto_t *worst = backlog_record(tallies->runs, task->tally.worst_run);

    writer_begin_object(writer, key);
    writer_string(writer, "task", task->name);
    encode_users_of_task(writer, task);
    encode_sums(writer, tallies, waste);
    encode_latest(writer, waste);
    encode_site(writer, tallies, &task->tally);
    writer_string(writer, "worst_id", json_text(worst, "id"));
    writer_number(writer, "longest_s", waste->longest_s);
    writer_number(writer, "peak_memory_bytes",
                  waste->peak_memory_bytes > 0 ? waste->peak_memory_bytes : UNKNOWN);
    writer_number(writer, "finished_with_cpu_time", waste->finished_with_cpu_time);
    writer_number(writer, "busy_cores",
                  waste->cores.measured_jobs > 0 ? waste->cores.most_busy : UNKNOWN);
    writer_end_object(writer);
}

static void encode_group(struct writer *writer, const struct tallies *tallies,
                         const struct group *group, enum grouping by, enum waste_order order) {
    CLEANUP(groups_done) struct groups tasks = rank(group, BY_TASK, order);

    writer_begin_object(writer, NULL);
    writer_string(writer, grouping_names[by], group->name);
    encode_sums(writer, tallies, &group->tally.waste);
    if (tasks.count > 0)
        encode_task(writer, "first_task", tallies, &tasks.items[0]);
    writer_end_object(writer);
}

size_t rows_encode(struct writer *writer, struct tallies *tallies, enum grouping by,
                   enum waste_order order, double limit) {
    struct group all = {NULL, tallies->cells, tallies->n_cells};
    CLEANUP(groups_done) struct groups groups = rank(&all, by, order);

    writer_begin_array(writer, grouping_plurals[by]);
    for (size_t i = 0; i < groups.count && (double)i < limit; i++)
        if (by == BY_TASK)
            encode_task(writer, NULL, tallies, &groups.items[i]);
        else
            encode_group(writer, tallies, &groups.items[i], by, order);
    writer_end_array(writer);
    return groups.count;
}

void rows_encode_total(struct writer *writer, const struct tallies *tallies) {
    writer_begin_object(writer, "total");
    encode_sums(writer, tallies, &tallies->total.waste);
    writer_end_object(writer);
}
