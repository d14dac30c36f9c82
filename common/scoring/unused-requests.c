#include "common/scoring/unused-requests.h"

#include "common/wire/records.h"

#define HOUR_S 3600
#define GB 1e9

struct user_tally {
    struct index_entry entry;
    struct slack_tally tally;
};

void slack_done(struct slack *slack) {
    for (struct index_entry *entry; (entry = index_pop(&slack->users));)
        index_entry_free(entry);
}

static void add_to_sums(struct slack_sums *sums, double requested, double used, double weight,
                        bool cut_short) {
    sums->cut_short += cut_short;
    if (!(requested > 0) || !known(used))
        return;
    sums->runs++;
    sums->requested += weight * requested;
    sums->unused += weight * fmax(0, requested - used);
}

static void add_to_tally(struct slack_tally *tally, const union job_request *job_request,
                         const union measures *measures, enum outcome outcome) {
    bool timed_out = outcome == OUTCOME_TIMEOUT, ran_out = outcome == OUTCOME_OOM;
    double peak_bytes = measures->peak_memory_bytes > 0 ? measures->peak_memory_bytes : UNKNOWN;

    tally->runs++;
    tally->latest = *job_request;

    if (!ran_out)
        add_to_sums(&tally->of[QUANTITY_TIME], job_request->requested_s,
                    timed_out ? job_request->requested_s : measures->duration_s,
                    known_or(job_request->cores, 1), timed_out);
    add_to_sums(&tally->of[QUANTITY_MEMORY], job_request->requested_bytes,
                ran_out ? job_request->requested_bytes : peak_bytes,
                known_or(job_request->node_count, 1) * measures->duration_s, ran_out);
}

void slack_add(struct slack *slack, const char *user, const union job_request *job_request,
               const union measures *measures, enum outcome outcome) {
    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_CANCELLED)
        return;
    add_to_tally(&slack->all, job_request, measures, outcome);
    add_to_tally(user ? &INDEX_ENSURE(&slack->users, user, struct user_tally)->tally
                      : &slack->of_no_user,
                 job_request, measures, outcome);
}

static void encode_tally(struct writer *writer, const struct slack_tally *tally) {
    const struct slack_sums *time = &tally->of[QUANTITY_TIME];
    const struct slack_sums *memory = &tally->of[QUANTITY_MEMORY];
    double core_h = time->runs > 0 ? HOUR_S : UNKNOWN;
    double gb_h = memory->runs > 0 ? GB * HOUR_S : UNKNOWN;

    writer_number(writer, "runs", tally->runs);
    writer_number(writer, "timeouts", time->cut_short);
    writer_number(writer, "memory_kills", memory->cut_short);
    writer_number(writer, "requested_core_h", time->requested / core_h);
    writer_number(writer, "unused_core_h", time->unused / core_h);
    writer_number(writer, "requested_gb_h", memory->requested / gb_h);
    writer_number(writer, "unused_gb_h", memory->unused / gb_h);
    if (tally->runs == 0)
        return;
    writer_begin_object(writer, "latest");
    fields_encode(writer, request_fields, &tally->latest);
    writer_end_object(writer);
}

static void encode_user(struct writer *writer, const char *user, const struct slack_tally *tally) {
    writer_begin_object(writer, NULL);
    writer_string(writer, "user", user);
    encode_tally(writer, tally);
    writer_end_object(writer);
}

void slack_encode(struct writer *writer, const struct slack *slack) {
    encode_tally(writer, &slack->all);
    if (slack->users.count == 0)
        return;

    writer_begin_array(writer, "users");
    INDEX_FOREACH (entry, &slack->users)
        encode_user(writer, entry->name, &CONTAINER_OF(entry, struct user_tally, entry)->tally);
    if (slack->of_no_user.runs > 0)
        encode_user(writer, NULL, &slack->of_no_user);
    writer_end_array(writer);
}
