#include "client/profctl/backtest/history.h"

#include "common/wire/records.h"

struct gathering {
    struct history *history;
    struct fleet *fleet;
    struct carryover carryover;
    struct intmap positions; /* in the history, from 1, by task and id */
};

void history_done(struct history *history) {
    import_settings_done(&history->settings);
    backlog_done(&history->runs);
}

static int declare_nodes(struct fleet *fleet, const struct row *row, struct error *error) {
    CLEANUP(node_record_done) struct node_record record = {0};

    int r = node_record_decode(row->record, &record, error);
    if (r < 0)
        return r;
    HOSTLIST_FOREACH (name, &record.names)
        if (!row->is_slurms_view || !fleet_find_node(fleet, name))
            fleet_set(fleet, name, &record.update);
    return 0;
}

/* A second record of a run must not be asked about, with the first there to give it away. */
static void add_run(struct gathering *gathering, const struct row *row) {
    struct hash key = HASH_INIT;

    hash_add_string(&key, json_text(row->record, "task"));
    hash_add_string(&key, json_text(row->record, "id"));
    uint64_t position = intmap_get(&gathering->positions, hash_fold(key));
    if (position > 0) {
        backlog_amend(&gathering->history->runs, position - 1, row);
        gathering->history->duplicates++;
    } else {
        backlog_add(&gathering->history->runs, row, 0);
        intmap_put(&gathering->positions, hash_fold(key), gathering->history->runs.count);
    }
}

static int take_row(void *context, const struct row *row, struct error *error) {
    struct gathering *gathering = context;

    if (row->kind != RECORD_RUN)
        return declare_nodes(gathering->fleet, row, error);
    add_run(gathering, row);
    return 0;
}

static int read_file(struct invocation *invocation, const char *path, void *context) {
    struct gathering *gathering = context;
    CLEANUP(import_done)
    struct import_file import = {
        path, &gathering->history->settings, {take_row, gathering}, &gathering->carryover};

    int fd = command_open(path, &invocation->error);
    int r = fd < 0 ? fd : import_run(&import, fd, &invocation->error);
    gathering->history->skipped += import.skipped;
    gathering->history->rejected += import.rejected;
    return r;
}

int history_read(struct history *history, struct invocation *invocation, struct fleet *fleet) {
    struct gathering gathering = {history, fleet};

    int r = import_settings_parse(&history->settings, invocation);
    if (r == 0)
        r = inputs_each(&history->settings.inputs, invocation, read_file, &gathering);
    carryover_done(&gathering.carryover);
    intmap_done(&gathering.positions);
    return r;
}
