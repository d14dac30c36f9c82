#include "daemon/state/job-part.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/wire/records.h"

/* A body takes no more ranks once it has this many rows, and a job with more states sends none.
 * Both together stay below the limits of a request, and of a broker's message. */
#define ENOUGH_ROWS 2048
#define MAX_PART_STATES 1024

#define MAX_FIGURE 1e18

/* The words are in users' stores. */
static const char *const kind_names[] = {
    [STATE_USER] = "user",     [STATE_MPI] = "mpi",   [STATE_MPI_POLL] = "poll",
    [STATE_LOGGER] = "logger", [STATE_SOLO] = "solo",
};

/* A guess that a definition has overturned no longer means anything. */
static bool holds(const struct states *states, size_t position) {
    const struct state *state = &states->all[position];

    return state->defined || intmap_get(&states->by_id, (uint32_t)state->start_id) == position + 1;
}

static json_t *encode_states(const struct states *states, size_t *positions) {
    json_t *rows = must(json_array());

    positions[SHARE_OF_OTHER] = SHARE_OF_OTHER;
    for (size_t i = 0; i < states->count; i++) {
        const struct state *state = &states->all[i];

        positions[SHARE_OF_STATES + i] = SHARE_OF_STATES + json_array_size(rows);
        if (holds(states, i))
            json_push(rows,
                      json_pack("[iisbs]", state->start_id, state->end_id, kind_names[state->kind],
                                state->defined, state->kind == STATE_USER ? state->name : ""));
    }
    return rows;
}

static void encode_shares(json_t *rows, const struct part *part, const size_t *positions) {
    const struct timelines *timelines = &part->timelines;
    size_t count = SHARE_OF_STATES + part->context->states.count;
    CLEANUP(freep) struct share *sums = xcalloc(2 * count, sizeof *sums);
    struct share *a_second_on = sums + count;

    ledger_total(&part->ledger, timelines, timelines->first_s, timelines->last_s, sums);
    ledger_total(&part->ledger, timelines, timelines->first_s, timelines->last_s + 1, a_second_on);
    for (size_t i = 0; i < count; i++)
        if (a_second_on[i].time_s + sums[i].sent_bytes + sums[i].received_bytes > 0)
            json_push(rows, json_pack("[Iffffff]", (json_int_t)positions[i], sums[i].time_s,
                                      sums[i].mpi_s, sums[i].sent_bytes, sums[i].received_bytes,
                                      round(a_second_on[i].time_s - sums[i].time_s),
                                      round(a_second_on[i].mpi_s - sums[i].mpi_s)));
}

static json_t *encode_steps(const struct part *const *parts, size_t count) {
    double first_s = INFINITY, last_s = -INFINITY;
    json_t *row = must(json_array());

    for (size_t i = 0; i < count; i++) {
        first_s = fmin(first_s, parts[i]->timelines.first_s);
        last_s = fmax(last_s, parts[i]->timelines.last_s);
    }
    for (size_t knot = 1; knot <= STEP_KNOTS; knot++) {
        double time_s =
            knot < STEP_KNOTS ? first_s + (last_s - first_s) * (double)knot / STEP_KNOTS : INFINITY;
        double steps = 0;

        for (size_t i = 0; i < count; i++)
            steps += histogram_until(&parts[i]->ledger.steps, time_s);
        json_push(row, json_real(round(10 * steps) / 10));
    }
    return row;
}

/* Returns how many of the parts it took. `positions` is NULL if the shares are not to be sent. */
static size_t encode_ranks(json_t *summary, const struct part *const *parts, size_t count,
                           const size_t *positions) {
    json_t *ranks = must(json_array());
    size_t taken = 0;

    for (size_t rows = 0; taken < count && rows < ENOUGH_ROWS; taken++) {
        const struct timelines *timelines = &parts[taken]->timelines;
        json_t *shares = must(json_array());

        if (positions)
            encode_shares(shares, parts[taken], positions);
        rows += 1 + json_array_size(shares);
        json_push(ranks, json_pack("[iffIo]", parts[taken]->rank, timelines->first_s,
                                   timelines->last_s, (json_int_t)timelines->count, shares));
    }
    json_put(summary, "ranks", ranks);
    json_put(summary, "steps", encode_steps(parts, taken));
    return taken;
}

static size_t choose_parts(struct job *job, const struct intmap *ranks,
                           const struct part **chosen) {
    struct error ignored;
    size_t count = 0;

    for (size_t i = 0; i < job->n_parts; i++) {
        struct part *part = job->parts[i];

        if (part->finished && intmap_get(ranks, (uint32_t)part->rank) &&
            part_settle(part, &ignored) == 0)
            chosen[count++] = part;
    }
    return count;
}

json_t *job_parts_encode(struct job *job, const struct intmap *ranks, json_t *fields,
                         bool is_wrapped) {
    CLEANUP(freep) const struct part **parts = xcalloc(job->n_parts + 1, sizeof(struct part *));
    size_t count = choose_parts(job, ranks, parts);
    const struct states *states = &job->context.states;
    CLEANUP(freep) size_t *positions = xcalloc(SHARE_OF_STATES + states->count, sizeof *positions);
    json_auto_t *state_rows = encode_states(states, positions);
    bool has_shares = json_array_size(state_rows) <= MAX_PART_STATES;
    json_t *bodies = must(json_array());
    char trace[HASH_HEX_SIZE];

    hash_to_hex(job->header.job, trace);
    for (size_t done = 0; done < count;) {
        json_t *body = must(json_copy(fields));
        json_t *summary = must(json_pack(
            "{ss*sisbsO*}", "trace", job->header.has_job_id ? trace : NULL, "job_ranks",
            job_ranks(job), "wrapped", is_wrapped, "states", has_shares ? state_rows : NULL));

        done += encode_ranks(summary, parts + done, count - done, has_shares ? positions : NULL);
        json_put(body, "part", summary);
        json_push(bodies, body);
    }
    return bodies;
}

static bool is_amount(double figure) {
    return figure >= 0 && figure <= MAX_FIGURE;
}

static bool is_whole(double figure, double least, double most) {
    return figure >= least && figure <= most && figure == floor(figure);
}

static bool decode_state(json_t *row, struct part_state *state) {
    double start_id, end_id;
    const char *kind;
    int is_defined;

    if (json_unpack(row, "[FFsbs!]", &start_id, &end_id, &kind, &is_defined, &state->name) < 0 ||
        !is_whole(start_id, INT32_MIN, INT32_MAX) || !is_whole(end_id, INT32_MIN, INT32_MAX))
        return false;

    int choice = field_choose("kind", kind, kind_names, ELEMENTS(kind_names), &(struct error){0});
    if (choice < 0)
        return false;

    *state = (struct part_state){(int32_t)start_id, (int32_t)end_id, (enum state_kind)choice,
                                 is_defined, state->name};
    return true;
}

static bool decode_share(json_t *row, struct job_part *part) {
    struct open_share share;
    struct share *sums = &share.sums;
    double position;

    if (json_unpack(row, "[FFFFFFF!]", &position, &sums->time_s, &sums->mpi_s, &sums->sent_bytes,
                    &sums->received_bytes, &share.timelines, &share.timelines_in_mpi) < 0 ||
        !is_whole(position, 0, (double)(SHARE_OF_STATES + part->n_states - 1)) ||
        !is_amount(sums->time_s) || !is_amount(sums->mpi_s) || !is_amount(sums->sent_bytes) ||
        !is_amount(sums->received_bytes) || !is_whole(share.timelines, 0, MAX_TIMELINES) ||
        !is_whole(share.timelines_in_mpi, 0, share.timelines))
        return false;

    part->shares =
        xgrow(part->shares, &part->shares_capacity, part->n_shares + 1, sizeof *part->shares);
    part->shares[part->n_shares++] = (struct part_share){(size_t)position, share};
    return true;
}

static bool decode_rank(json_t *row, struct job_part *part, struct part_rank *rank) {
    json_t *shares;
    double number;

    if (json_unpack(row, "[FFFFo!]", &number, &rank->first_s, &rank->last_s, &rank->timelines,
                    &shares) < 0 ||
        !is_whole(number, 0, MAX_TIMELINES - 1) || !is_whole(rank->timelines, 1, MAX_TIMELINES) ||
        !is_amount(fabs(rank->first_s)) || !is_amount(rank->last_s - rank->first_s) ||
        !json_is_array(shares))
        return false;

    rank->rank = (int32_t)number;
    rank->first_share = part->n_shares;
    rank->n_shares = json_array_size(shares);
    part->steps.first_s = fmin(part->steps.first_s, rank->first_s);
    part->steps.last_s = fmax(part->steps.last_s, rank->last_s);
    for (size_t i = 0; i < rank->n_shares; i++)
        if (!decode_share(json_array_get(shares, i), part))
            return false;
    return true;
}

static bool decode_steps(const json_t *row, struct steps *steps) {
    bool sound = json_array_size(row) == STEP_KNOTS;

    for (size_t i = 0; sound && i < STEP_KNOTS; i++) {
        steps->until[i] = json_number_value(json_array_get(row, i));
        sound = json_is_number(json_array_get(row, i)) && is_amount(steps->until[i]);
    }
    return sound;
}

static int decode_summary(json_t *summary, struct job_part *part, struct error *error) {
    struct rows {
        json_t *states, *ranks, *steps;
    } rows = {0};
    static const struct field row_fields[] = {
        {"states", offsetof(struct rows, states), UNIT_JSON},
        {"ranks", offsetof(struct rows, ranks), UNIT_JSON},
        {"steps", offsetof(struct rows, steps), UNIT_JSON},
        {0},
    };
    static const struct field own_fields[] = {
        {"trace", offsetof(struct job_part, trace), UNIT_NAME},
        {"job_ranks", offsetof(struct job_part, job_ranks), UNIT_COUNT, 1, INT32_MAX},
        {"wrapped", offsetof(struct job_part, is_wrapped), UNIT_FLAG},
        {0},
    };

    part->trace = "";
    part->steps = (struct steps){INFINITY, -INFINITY};
    int r = FIELDS_DECODE(summary, error, {row_fields, &rows}, {own_fields, part});
    if (r < 0)
        return r;
    if (part->job_ranks == 0)
        return field_missing(error, "job_ranks");
    if (json_array_size(rows.ranks) == 0)
        return field_missing(error, "ranks");
    if (!decode_steps(rows.steps, &part->steps))
        return error_set(error, -EINVAL, "steps must be %zu counts", STEP_KNOTS);

    part->has_shares = json_is_array(rows.states);
    part->n_states = json_array_size(rows.states);
    part->states = xcalloc(part->n_states + 1, sizeof *part->states);
    for (size_t i = 0; i < part->n_states; i++)
        if (!decode_state(json_array_get(rows.states, i), &part->states[i]))
            return error_set(error, -EINVAL, "states[%zu] is not a state", i);

    part->n_ranks = json_array_size(rows.ranks);
    part->ranks = xcalloc(part->n_ranks, sizeof *part->ranks);
    for (size_t i = 0; i < part->n_ranks; i++)
        if (!decode_rank(json_array_get(rows.ranks, i), part, &part->ranks[i]))
            return error_set(error, -EINVAL, "ranks[%zu] is not a rank's summary", i);
    return 0;
}

int job_part_decode(json_t *body, struct job_part *part, struct error *error) {
    json_t *summary = json_member(body, "part");

    if (!json_is_object(summary))
        return field_missing(error, "part");

    part->fields = must(json_copy(body));
    json_object_del(part->fields, "part");

    int r = run_check_fields_for_trace(part->fields, error);
    if (r < 0)
        return r;
    if (!json_member(body, "id"))
        return field_missing(error, "id");

    r = decode_summary(summary, part, error);
    return r < 0 ? error_prefix(error, r, "part: ") : 0;
}

void job_part_done(struct job_part *part) {
    json_decref(part->fields);
    free(part->states);
    free(part->ranks);
    free(part->shares);
}
