#include "client/profctl/import/lsf-record.h"

#include <errno.h>
#include <stdlib.h>

#include "client/profctl/import/plain-figure.h"

/* Past the last field, or after a list whose length makes no sense, every field is absent. */
struct cursor {
    const struct cells *cells;
    size_t next;
};

void lsf_record_done(struct lsf_record *record) {
    placement_done(&record->slots);
    placement_done(&record->memory);
}

static void skip(struct cursor *cursor, size_t count) {
    cursor->next = min_size(cursor->next + count, cursor->cells->count);
}

static const char *next_text(struct cursor *cursor) {
    return cursor->next < cursor->cells->count ? cells_at(cursor->cells, cursor->next++) : NULL;
}

static double next_figure(struct cursor *cursor) {
    return plain_figure(next_text(cursor));
}

/* Of a list whose items have that many fields. */
static size_t next_length(struct cursor *cursor, size_t width) {
    double length = next_figure(cursor);

    if (length >= 0 && length * (double)width <= (double)(cursor->cells->count - cursor->next))
        return (size_t)length;
    cursor->next = cursor->cells->count;
    return 0;
}

static void read_submission(struct cursor *cursor, struct lsf_record *record) {
    skip(cursor, 2); /* the event's type and version */
    record->event_time = next_figure(cursor);
    record->job_id = next_figure(cursor);
    skip(cursor, 2); /* userId, options */
    record->processors = next_figure(cursor);
    record->submit_time = next_figure(cursor);
    skip(cursor, 2); /* beginTime, termTime */
    record->start_time = next_figure(cursor);
    record->user = next_text(cursor);
    record->queue = next_text(cursor);
    record->requirement = next_text(cursor);
    skip(cursor, 3); /* dependCond to fromHost */
    record->cwd = next_text(cursor);
    skip(cursor, 4);                      /* inFile to jobFile */
    skip(cursor, next_length(cursor, 1)); /* askedHosts */
}

/* A host is named once for each slot, or as 16*host with SHORT_EVENTFILE. */
static void read_slots(struct cursor *cursor, struct lsf_record *record) {
    for (size_t left = next_length(cursor, 1); left > 0; left--) {
        const char *host = next_text(cursor);
        char *star;
        double slots = (double)strtoul(host, &star, 10);

        placement_add(&record->slots, *star == '*' ? star + 1 : host,
                      (struct allotment){*star == '*' ? slots : 1});
    }
}

static void read_ending(struct cursor *cursor, struct lsf_record *record) {
    record->status = next_figure(cursor);
    skip(cursor, 1); /* hostFactor */
    record->name = next_text(cursor);
    record->command = next_text(cursor);

    double user_s = next_figure(cursor), system_s = next_figure(cursor);
    record->cpu_s = if_positive(fmax(user_s, 0) + fmax(system_s, 0));
    record->largest_process_kib = next_figure(cursor);
    skip(cursor, 17); /* ru_ixrss to ru_exutime, and mailUser */
    record->project = next_text(cursor);
    record->exit_status = next_figure(cursor);
    skip(cursor, 3); /* maxNumProcessors to timeEvent */
    record->index = next_figure(cursor);
    record->peak_kib = next_figure(cursor);
    skip(cursor, 7); /* maxRSwap to additionalInfo */
    record->exit_info = next_figure(cursor);
    skip(cursor, 14);                         /* warningAction to jobDescription */
    skip(cursor, 2 * next_length(cursor, 2)); /* submitEXT */
}

static void read_use_of_hosts(struct cursor *cursor, struct lsf_record *record) {
    for (size_t left = next_length(cursor, 6); left > 0; left--) {
        const char *host = next_text(cursor);
        double memory = next_figure(cursor);

        if (host && memory > 0)
            placement_add(&record->memory, host, (struct allotment){.bytes = memory});
        skip(cursor, 3);                          /* swap, utime, stime */
        skip(cursor, 2 * next_length(cursor, 2)); /* further keys and values */
    }
}

/* Releases differ here, so these count only if a requirement stands where one should. */
static void read_limits(struct cursor *cursor, struct lsf_record *record) {
    double run_limit_s = next_figure(cursor);
    skip(cursor, 2); /* options3, avgMem */
    const char *requirement = next_text(cursor);
    skip(cursor, 9); /* srcCluster to outdir */
    double run_s = next_figure(cursor);
    bool is_in_place = requirement && !known(plain_figure(requirement));

    record->run_limit_s = is_in_place ? run_limit_s : UNKNOWN;
    record->effective_requirement = is_in_place && *requirement ? requirement : NULL;
    record->run_s = is_in_place ? run_s : UNKNOWN;
    record->has_last_figure = next_text(cursor) != NULL;
}

int lsf_record_parse(struct lsf_record *record, const struct cells *cells, struct error *error) {
    struct cursor cursor = {cells};

    read_submission(&cursor, record);
    read_slots(&cursor, record);
    read_ending(&cursor, record);
    read_use_of_hosts(&cursor, record);
    read_limits(&cursor, record);

    if (!known(record->event_time + record->job_id + record->submit_time + record->start_time +
               record->status + record->exit_status + record->index + record->peak_kib))
        return error_set(error, -EINVAL, "it is cut short, or its fields are not in LSF's order");
    return 0;
}
