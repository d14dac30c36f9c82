#include "client/profctl/report/recount.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/wire/records.h"
#include "common/wire/unused-requests.h"

struct tally {
    struct index_entry entry;
    struct slack slack;
};

static void count_run(struct index *tallies, const struct run *run) {
    struct tally *tally = INDEX_ENSURE(tallies, run->task, struct tally);

    slack_add(&tally->slack, strchr(run->task, '/') ? NULL : run->user, &run->job_request,
              &run->measures, run->outcome);
}

static json_t *encode(const struct tally *tally) {
    CLEANUP(buffer_done) struct buffer text = {0};
    struct writer writer = {&text};

    writer_begin_object(&writer, NULL);
    writer_string(&writer, "task", tally->entry.name);
    writer_bool(&writer, "partial", false);
    slack_encode(&writer, &tally->slack);
    writer_end_object(&writer);
    return must(json_loadb(text.data, text.length, JSON_DECODE_INT_AS_REAL, NULL));
}

json_t *recount_slack(const struct backlog *runs, struct model *model) {
    CLEANUP(freep) size_t *order = backlog_order_of_ending(runs, NULL);
    json_t *tasks = must(json_array());
    struct index tallies = {0};
    double now = 0;

    for (size_t i = 0; i < runs->count; i++) {
        json_auto_t *record = backlog_record(runs, order[i]);
        CLEANUP(run_done) struct run run = {0};
        struct error ignored;

        if (run_decode(record, &run, &ignored) < 0)
            continue;
        now = fmax(now, run.ended_at);
        model_observe(model, &run, now);
        count_run(&tallies, &run);
    }

    for (struct index_entry *entry; (entry = index_pop(&tallies));) {
        struct tally *tally = CONTAINER_OF(entry, struct tally, entry);

        json_push(tasks, encode(tally));
        slack_done(&tally->slack);
        index_entry_free(entry);
    }
    return tasks;
}
