#include "common/scoring/unused-requests.h"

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

void slack_tally_add(struct slack_tally *tally, const union job_request *job_request,
                     const union measures *measures, enum outcome outcome) {
    bool timed_out = outcome == OUTCOME_TIMEOUT, ran_out = outcome == OUTCOME_OOM;
    double peak_bytes = measures->peak_memory_bytes > 0 ? measures->peak_memory_bytes : UNKNOWN;

    if (!outcome_teaches(outcome))
        return;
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

void slack_tally_merge(struct slack_tally *tally, const struct slack_tally *other) {
    tally->runs += other->runs;
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++) {
        struct slack_sums *sums = &tally->of[quantity];

        sums->runs += other->of[quantity].runs;
        sums->cut_short += other->of[quantity].cut_short;
        sums->requested += other->of[quantity].requested;
        sums->unused += other->of[quantity].unused;
    }
}

void slack_add(struct slack *slack, const char *user, const union job_request *job_request,
               const union measures *measures, enum outcome outcome) {
    if (!outcome_teaches(outcome))
        return;
    slack_tally_add(&slack->all, job_request, measures, outcome);
    slack_tally_add(user ? &INDEX_ENSURE(&slack->users, user, struct user_tally)->tally
                         : &slack->of_no_user,
                    job_request, measures, outcome);
}
