#include "client/profctl/import/delivery.h"

#include <stdlib.h>

#include "client/profctl/import/reconcile.h"
#include "client/support/hardware/class-name.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "client/support/slurm/node-class.h"
#include "common/base/alloc.h"

void delivery_done(struct delivery *delivery) {
    progress_clear();
    backlog_done(&delivery->unsent);
    backlog_done(&delivery->slurms_nodes);
    json_decref(delivery->node_cpus);
    json_decref(delivery->registered_cpus);
    json_decref(delivery->former_tasks);
    carryover_done(&delivery->carryover);
    for (size_t i = 0; i < delivery->n_readings; i++) {
        delivery->counts->skipped += delivery->readings[i]->skipped;
        delivery->counts->rejected += delivery->readings[i]->rejected;
        free(delivery->readings[i]);
    }
    free(delivery->readings);
}

static int await_reply(struct delivery *delivery, struct error *error) {
    const struct sent_row *row = &delivery->in_flight[delivery->answered++ % RECORDS_IN_FLIGHT];
    struct import_file *import = delivery->readings[row->origin];
    json_auto_t *result = NULL;

    int r = channel_result(delivery->channel, &result, error);
    if (r == -EINVAL || r == -E2BIG)
        import_reject(import, row->line, error);
    else if (r < 0)
        return error_prefix(error, r,
                            "stopped at line %zu of %s (importing again is safe): ", row->line,
                            import->path);
    else if (json_is_true(json_member(result, "duplicate")) || json_figure(result, "changed") == 0)
        delivery->counts->duplicates++;
    else
        delivery->counts->imported[row->kind]++;
    return 0;
}

static int send_record(struct delivery *delivery, json_t *record, struct sent_row row,
                       struct error *error) {
    delivery->in_flight[delivery->sent++ % RECORDS_IN_FLIGHT] = row;
    channel_request(delivery->channel, row.kind == RECORD_RUN ? "observe" : "node.set", record);
    return delivery->sent - delivery->answered == RECORDS_IN_FLIGHT ? await_reply(delivery, error)
                                                                    : 0;
}

static int await_all(struct delivery *delivery, struct error *error) {
    int r = 0;

    while (r == 0 && delivery->answered < delivery->sent)
        r = await_reply(delivery, error);
    return r;
}

static int look_up_former_task(struct delivery *delivery, const char *task, struct error *error) {
    json_auto_t *question = must(json_pack("{ss}", "task", task)), *answer = NULL;

    int r = await_all(delivery, error);
    if (r == 0)
        r = channel_call(delivery->channel, "task.get", question, &answer, error);
    if (r < 0 && r != -ENOENT && r != -EPERM)
        return r;
    json_put(delivery->former_tasks, task,
             json_pack("{sO*}", "last_ended_at", json_member(answer, "last_ended_at")));
    return 0;
}

/* An id belongs to its task, so a job that was stored under its name would be stored again under
 * its rule. It stays with that task unless it ended after the task's last run. */
static int keep_former_task(struct delivery *delivery, const struct row *row, struct error *error) {
    if (!delivery->former_tasks)
        delivery->former_tasks = must(json_object());

    int r = json_member(delivery->former_tasks, row->former_task)
                ? 0
                : look_up_former_task(delivery, row->former_task, error);
    double last_ended_at =
        json_figure(json_member(delivery->former_tasks, row->former_task), "last_ended_at");
    if (known(last_ended_at) && !(json_figure(row->record, "ended_at") > last_ended_at))
        json_put_text(row->record, "task", row->former_task);
    return r;
}

/* A probe counts cores where Slurm may count their threads, so its figure is passed over. */
static int look_up_cpus(struct delivery *delivery, struct error *error) {
    json_auto_t *nodes = must(json_array());
    const json_t *node;
    size_t i;

    int r = await_all(delivery, error);
    if (r < 0 ||
        (r = command_collect(delivery->channel, "node.list", NULL, "nodes", nodes, error)) < 0)
        return r;

    delivery->registered_cpus = must(json_object());
    json_array_foreach (nodes, i, node) {
        const char *class = json_word(node, "class");

        if (slurm_class_hardware(class) || !class_name_is_generated(class))
            json_object_set(delivery->registered_cpus, json_word(node, "name"),
                            json_member(node, "cores"));
    }
    return 0;
}

static int find_node_cpus(void *context, const char *name, double *ret, struct error *error) {
    struct delivery *delivery = context;
    double cpus = json_figure(delivery->node_cpus, name);

    int r = known(cpus) || delivery->registered_cpus ? 0 : look_up_cpus(delivery, error);
    *ret = known_or(cpus, json_figure(delivery->registered_cpus, name));
    return r;
}

/* Later runs weigh more in the daemon, so they are held back to go in the order in which they
 * ended. As long as none has had a time, there is nothing to put in order. */
static int take_row(void *context, const struct row *row, struct error *error) {
    struct delivery *delivery = context;
    uint32_t origin = (uint32_t)delivery->n_readings - 1;
    struct row held = *row;

    if (row->is_slurms_view) {
        if (!delivery->node_cpus)
            delivery->node_cpus = must(json_object());
        json_put_figure(delivery->node_cpus, json_word(row->record, "name"), row->cpus_for_jobs);
        backlog_add(&delivery->slurms_nodes, row, origin);
        return 0;
    }
    if (delivery->filter.wants && !delivery->filter.wants(delivery->filter.context, row))
        return 0;

    int r = row->former_task ? keep_former_task(delivery, row, error) : 0;
    if (r < 0)
        return r;
    if (row->kind != RECORD_RUN || (!known(row->ended_at) && delivery->unsent.count == 0))
        return send_record(delivery, row->record, (struct sent_row){origin, row->line, row->kind},
                           error);

    held.ended_at = known_or(json_figure(row->record, "ended_at"), row->ended_at);
    backlog_add(&delivery->unsent, &held, origin);
    return 0;
}

static int send_slurms_nodes(struct delivery *delivery, struct error *error) {
    const struct backlog *held = &delivery->slurms_nodes;
    json_auto_t *registered = must(json_array());
    json_auto_t *described = must(json_array());

    int r = await_all(delivery, error);
    if (r < 0 ||
        (r = command_collect(delivery->channel, "node.list", NULL, "nodes", registered, error)) < 0)
        return r;

    for (size_t i = 0; i < held->count; i++)
        json_push(described, backlog_record(held, i));
    reconcile_nodes(described, registered);
    for (size_t i = 0; r == 0 && i < held->count; i++)
        r = send_record(
            delivery, json_array_get(described, i),
            (struct sent_row){held->entries[i].origin, held->entries[i].line, RECORD_NODE}, error);
    return r;
}

int delivery_finish(struct delivery *delivery, struct error *error) {
    const struct backlog *backlog = &delivery->unsent;
    CLEANUP(freep) size_t *order = backlog_order_of_ending(backlog, NULL);
    int r = delivery->slurms_nodes.count > 0 ? send_slurms_nodes(delivery, error) : 0;

    for (size_t i = 0; r == 0 && i < backlog->count; i++) {
        const struct backlog_entry *entry = &backlog->entries[order[i]];
        json_auto_t *record = backlog_record(backlog, order[i]);

        progress_show("runs sent", i, (double)i / (double)backlog->count);
        r = send_record(delivery, record, (struct sent_row){entry->origin, entry->line, RECORD_RUN},
                        error);
    }
    return r < 0 ? r : await_all(delivery, error);
}

int delivery_read(struct delivery *delivery, const char *name, int fd, struct error *error) {
    struct import_file *import = xcalloc(1, sizeof *import);

    delivery->readings = xgrow(delivery->readings, &delivery->capacity, delivery->n_readings + 1,
                               sizeof(struct import_file *));
    delivery->readings[delivery->n_readings++] = import;
    *import = (struct import_file){name,
                                   delivery->settings,
                                   {take_row, delivery, find_node_cpus},
                                   &delivery->carryover,
                                   .is_stored = true,
                                   .hides_omissions = delivery->filter.wants != NULL};
    import->events = &(struct event_sink){delivery->channel};

    int r = import_run(import, fd, error);
    const struct event_sink *events = TAKE(import->events);
    delivery->counts->events += events->added;
    delivery->counts->duplicates += events->known;
    import_done(import);
    return r;
}

void delivery_show(const struct delivery_counts *counts, bool as_json) {
    double runs = (double)counts->imported[RECORD_RUN],
           nodes = (double)counts->imported[RECORD_NODE],
           all = runs + nodes + (double)counts->events;
    json_auto_t *result =
        must(json_pack("{sfsfsfsf}", "imported", all, "duplicates", (double)counts->duplicates,
                       "skipped", (double)counts->skipped, "rejected", (double)counts->rejected));

    if (as_json)
        say_json(result);
    else if (counts->events > 0)
        say("Imported %s; %zu known already, %zu skipped, %zu rejected.",
            format_count(all, "event").text, counts->duplicates, counts->skipped, counts->rejected);
    else
        say("Imported %s%s%s; %zu known already, %zu skipped, %zu rejected.",
            runs > 0 || nodes == 0 ? format_count(runs, "run").text : "",
            runs > 0 && nodes > 0 ? " and " : "",
            nodes > 0 ? format_count(nodes, "node record").text : "", counts->duplicates,
            counts->skipped, counts->rejected);
}
