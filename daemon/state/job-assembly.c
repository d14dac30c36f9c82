#include "daemon/state/job-assembly.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/trace/phases.h"
#include "common/wire/records.h"

#define RANKS_PER_WORD 64
/* Of an entry in a map, at its usual load. */
#define ENTRY_BYTES 32
#define STATE_BYTES 160

/* What the time inside a state counts as. */
enum role {
    ROLE_NONE,
    ROLE_PHASE,
    ROLE_MPI,
};

struct job_state {
    int32_t start_id, end_id;
    bool is_defined, is_guessed; /* by some node each */
    enum role defined_role, guessed_role;
    char *name;
    struct open_share share;
};

void assembly_done(struct assembly *assembly) {
    for (size_t i = 0; i < assembly->n_states; i++)
        free(assembly->states[i].name);
    free(assembly->states);
    intmap_done(&assembly->by_pair);
    intmap_done(&assembly->nodes);
    intmap_done(&assembly->rank_bits);
    free(assembly->user);
    free(assembly->fields);
}

static void replace_text(char **place, const char *text) {
    free(*place);
    *place = xstrdup(text);
}

static json_t *read_fields(const struct assembly *assembly) {
    json_t *fields = assembly->fields ? json_loads(assembly->fields, 0, NULL) : NULL;

    return fields ? fields : must(json_object());
}

static void keep_fields(struct assembly *assembly, json_t *fields) {
    CLEANUP(buffer_done) struct buffer text = {0};

    writer_json(&(struct writer){&text}, NULL, fields);
    replace_text(&assembly->fields, buffer_string(&text));
}

/* Where parts differ, as in `node`, that of the lowest rank speaks whenever it comes. */
static void add_fields(struct assembly *assembly, const struct job_part *part,
                       const struct source *source) {
    json_auto_t *fields = read_fields(assembly);
    int32_t lowest_rank = INT32_MAX;

    for (size_t i = 0; i < part->n_ranks; i++)
        if (part->ranks[i].rank < lowest_rank)
            lowest_rank = part->ranks[i].rank;

    bool speaks = !assembly->fields || lowest_rank < assembly->lowest_rank ||
                  (lowest_rank == assembly->lowest_rank &&
                   strcmp(json_word(part->fields, "node"), json_word(fields, "node")) < 0);
    if (speaks) {
        assembly->lowest_rank = lowest_rank;
        json_object_update(fields, part->fields);
    } else
        json_object_update_missing(fields, part->fields);

    assembly->has_untrusted |= !source->trusted;
    assembly->makes_no_node |= source->makes_no_node;
    if (!source->trusted || (speaks && !assembly->has_untrusted))
        replace_text(&assembly->user, source->user);
    if (assembly->has_untrusted)
        json_put_text(fields, "user", assembly->user);
    keep_fields(assembly, fields);
}

static struct job_state *append_state(struct assembly *assembly, int32_t start_id, int32_t end_id) {
    assembly->states = xgrow(assembly->states, &assembly->states_capacity, assembly->n_states + 1,
                             sizeof *assembly->states);
    assembly->states[assembly->n_states++] = (struct job_state){start_id, end_id};
    intmap_put(&assembly->by_pair, intmap_pair(start_id, end_id), assembly->n_states);
    return &assembly->states[assembly->n_states - 1];
}

static struct job_state *ensure_state(struct assembly *assembly, const struct part_state *given) {
    uint64_t number = intmap_get(&assembly->by_pair, intmap_pair(given->start_id, given->end_id));

    return number > 0 ? &assembly->states[number - 1]
                      : append_state(assembly, given->start_id, given->end_id);
}

static void add_state(struct assembly *assembly, const struct part_state *given) {
    struct job_state *state = ensure_state(assembly, given);
    enum role role = given->kind == STATE_USER   ? ROLE_PHASE
                     : state_is_mpi(given->kind) ? ROLE_MPI
                                                 : ROLE_NONE;

    /* Of two definitions' names any would do, but it must be the same one everywhere. */
    if (!state->name ||
        (given->is_defined && (!state->is_defined || strcmp(given->name, state->name) > 0)))
        replace_text(&state->name, given->name);
    *(given->is_defined ? &state->is_defined : &state->is_guessed) = true;
    *(given->is_defined ? &state->defined_role : &state->guessed_role) = role;
}

static void prolong(struct open_share *share, double seconds) {
    share->sums.time_s += share->timelines * seconds;
    share->sums.mpi_s += share->timelines_in_mpi * seconds;
}

static double steps_until(const struct steps *steps, double time_s) {
    if (time_s >= steps->last_s)
        return steps->until[STEP_KNOTS - 1];
    if (time_s <= steps->first_s)
        return 0;

    double knots = STEP_KNOTS * (time_s - steps->first_s) / (steps->last_s - steps->first_s);
    size_t next = min_size((size_t)knots, STEP_KNOTS - 1);
    double before = next > 0 ? steps->until[next - 1] : 0;

    return before + (steps->until[next] - before) * (knots - (double)next);
}

/* The result spans both. */
static struct steps add_steps(const struct steps *steps, const struct steps *more, double weight) {
    struct steps sum = {fmin(steps->first_s, more->first_s), fmax(steps->last_s, more->last_s)};

    for (size_t i = 0; i < STEP_KNOTS; i++) {
        double share = (double)(i + 1) / STEP_KNOTS;
        double time_s = share < 1 ? sum.first_s + share * (sum.last_s - sum.first_s) : sum.last_s;

        sum.until[i] = steps_until(steps, time_s) + weight * steps_until(more, time_s);
    }
    return sum;
}

/* Every timeline is stretched over the whole span. */
static void widen(struct assembly *assembly, const struct steps *span) {
    double later_s = span->last_s - assembly->steps.last_s;

    assembly->other.sums.time_s += assembly->timelines * (assembly->steps.first_s - span->first_s);
    prolong(&assembly->mpi, later_s);
    prolong(&assembly->other, later_s);
    for (size_t i = 0; i < assembly->n_states; i++)
        prolong(&assembly->states[i].share, later_s);
    assembly->steps = *span;
}

static struct open_share *share_at(struct assembly *assembly, const struct job_part *part,
                                   size_t position) {
    if (position >= SHARE_OF_STATES)
        return &ensure_state(assembly, &part->states[position - SHARE_OF_STATES])->share;
    return position == SHARE_OF_MPI ? &assembly->mpi : &assembly->other;
}

static bool has_rank(const struct assembly *assembly, const struct part_rank *rank) {
    uint32_t number = (uint32_t)rank->rank;

    return intmap_get(&assembly->rank_bits, number / RANKS_PER_WORD) >> number % RANKS_PER_WORD & 1;
}

static void add_rank(struct assembly *assembly, const struct job_part *part,
                     const struct part_rank *rank) {
    uint32_t word = (uint32_t)rank->rank / RANKS_PER_WORD;
    uint64_t bit = (uint64_t)1 << (uint32_t)rank->rank % RANKS_PER_WORD;

    intmap_put(&assembly->rank_bits, word, intmap_get(&assembly->rank_bits, word) | bit);
    assembly->ranks++;
    assembly->timelines += rank->timelines;
    assembly->other.sums.time_s += rank->timelines * (rank->first_s - assembly->steps.first_s);

    for (size_t i = rank->first_share; i < rank->first_share + rank->n_shares; i++) {
        struct open_share *total = share_at(assembly, part, part->shares[i].position);
        struct open_share share = part->shares[i].share;

        prolong(&share, assembly->steps.last_s - rank->last_s);
        share_add(&total->sums, &share.sums);
        total->timelines += share.timelines;
        total->timelines_in_mpi += share.timelines_in_mpi;
    }
}

static void count_node(struct assembly *assembly, const char *node) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, node);
    intmap_put(&assembly->nodes, hash_fold(hash), true);
}

void assembly_add(struct assembly *assembly, const struct job_part *part,
                  const struct source *source) {
    double new_ranks = 0;

    add_fields(assembly, part, source);
    assembly->at = fmax(assembly->at, source->at);
    if (assembly->stamp == 0 || source->stamp < assembly->stamp)
        assembly->stamp = source->stamp;
    assembly->job_ranks = fmax(assembly->job_ranks, part->job_ranks);
    assembly->is_wrapped |= part->is_wrapped;

    for (size_t i = 0; i < part->n_ranks; i++)
        new_ranks += !has_rank(assembly, &part->ranks[i]);
    if (new_ranks == 0)
        return;

    assembly->lacks_shares |= !part->has_shares;
    if (json_text(part->fields, "node"))
        count_node(assembly, json_text(part->fields, "node"));
    for (size_t i = 0; i < part->n_states; i++)
        add_state(assembly, &part->states[i]);

    if (assembly->ranks == 0)
        assembly->steps = (struct steps){part->steps.first_s, part->steps.last_s};

    struct steps steps =
        add_steps(&assembly->steps, &part->steps, new_ranks / (double)part->n_ranks);
    widen(assembly, &steps);
    for (size_t i = 0; i < part->n_ranks; i++)
        if (!has_rank(assembly, &part->ranks[i]))
            add_rank(assembly, part, &part->ranks[i]);
}

size_t assembly_missing_ranks(const struct assembly *assembly) {
    return (size_t)fmax(0, assembly->job_ranks - assembly->ranks);
}

size_t assembly_bytes(const struct assembly *assembly) {
    size_t bytes = sizeof(struct steps) + strlen(assembly->fields) +
                   (assembly->rank_bits.count + assembly->nodes.count) * ENTRY_BYTES;

    for (size_t i = 0; i < assembly->n_states; i++)
        bytes += STATE_BYTES + strlen(assembly->states[i].name);
    return bytes;
}

struct source assembly_source(const struct assembly *assembly) {
    return (struct source){assembly->user, !assembly->has_untrusted, assembly->at, assembly->stamp,
                           assembly->makes_no_node};
}

static bool overturns(const struct job_state *definition, const struct job_state *guess) {
    if (definition == guess)
        return guess->defined_role != guess->guessed_role;
    return definition->defined_role != ROLE_NONE || guess->guessed_role != ROLE_NONE;
}

/* Whether a node that lacked a definition has read its ids otherwise. The events are gone. */
static bool has_wrong_guess(const struct assembly *assembly) {
    CLEANUP(intmap_done) struct intmap defined = {0}; /* by id, to position + 1 */

    for (size_t i = 0; i < assembly->n_states; i++)
        if (assembly->states[i].is_defined) {
            intmap_put(&defined, (uint32_t)assembly->states[i].start_id, i + 1);
            intmap_put(&defined, (uint32_t)assembly->states[i].end_id, i + 1);
        }

    for (size_t i = 0; i < assembly->n_states; i++) {
        const struct job_state *guess = &assembly->states[i];
        uint64_t start = intmap_get(&defined, (uint32_t)guess->start_id);
        uint64_t end = intmap_get(&defined, (uint32_t)guess->end_id);

        if (guess->is_guessed && ((start > 0 && overturns(&assembly->states[start - 1], guess)) ||
                                  (end > 0 && overturns(&assembly->states[end - 1], guess))))
            return true;
    }
    return false;
}

/* Returns false if there are too many. */
static bool add_phases(const struct assembly *assembly, struct run *run) {
    CLEANUP(freep) struct state_share *states = xcalloc(assembly->n_states + 1, sizeof *states);
    struct job_shares shares = {
        .states = states,
        .n_states = assembly->n_states,
        .mpi = assembly->mpi.sums,
        .other = assembly->other.sums,
        .timelines = assembly->timelines,
        .has_bytes = true,
    };
    struct error ignored;

    for (size_t i = 0; i < assembly->n_states; i++) {
        const struct job_state *state = &assembly->states[i];

        states[i] = (struct state_share){state->name, state->start_id, state->share.sums};
    }
    return phases_sum(&shares, run, &ignored) == 0;
}

static void add_progress(const struct assembly *assembly, struct progress *progress) {
    for (size_t knot = 0; knot < PROGRESS_KNOTS; knot++) {
        double steps = assembly->steps.until[(knot + 1) * (STEP_KNOTS / PROGRESS_KNOTS) - 1];

        progress->steps[knot] = fmax(round(10 * steps / assembly->ranks) / 10,
                                     knot > 0 ? progress->steps[knot - 1] : 0);
    }
}

json_t *assembly_make_record(const struct assembly *assembly) {
    json_t *record = read_fields(assembly);
    CLEANUP(run_done) struct run run;

    run_init(&run);
    if (!assembly->lacks_shares && !has_wrong_guess(assembly) && add_phases(assembly, &run))
        add_progress(assembly, &run.progress);
    else {
        run_done(&run);
        run_init(&run);
    }

    run.measures.duration_s = assembly->steps.last_s - assembly->steps.first_s;
    run.measures.threads = run.job_request.cores = assembly->timelines;
    if (assembly->nodes.count > 1)
        run.job_request.node_count = (double)assembly->nodes.count;
    run_fill_json(record, &run);
    return record;
}

static void serialize_own_text(struct serializer *serializer, char **text) {
    const char *read = serialize_text(serializer, *text);

    if (serializer_reads(serializer))
        *text = xstrdup(read);
}

static void serialize_map(struct serializer *serializer, struct intmap *map) {
    size_t slot = 0;

    for (size_t left = serialize_count(serializer, map->count, SIZE_MAX); left > 0; left--) {
        uint64_t key = 0, value = serializer_reads(serializer) ? 0 : intmap_next(map, &slot, &key);

        SERIALIZE_NUMBER(serializer, key);
        SERIALIZE_NUMBER(serializer, value);
        if (serializer_reads(serializer) && value != 0)
            intmap_put(map, key, value);
    }
}

static void serialize_share(struct serializer *serializer, struct open_share *share) {
    SERIALIZE_FIGURES(serializer, &share->sums.time_s, &share->sums.mpi_s, &share->sums.sent_bytes,
                      &share->sums.received_bytes, &share->timelines, &share->timelines_in_mpi);
}

static int32_t serialize_id(struct serializer *serializer, int32_t id) {
    return (int32_t)(uint32_t)serialize_number(serializer, (uint32_t)id, UINT32_MAX);
}

static void serialize_states(struct serializer *serializer, struct assembly *assembly) {
    size_t count = serialize_count(serializer, assembly->n_states, SIZE_MAX);

    for (size_t i = 0; i < count && !serializer->failed; i++) {
        struct job_state *state = serializer_reads(serializer) ? NULL : &assembly->states[i];
        int32_t start_id = serialize_id(serializer, state ? state->start_id : 0);
        int32_t end_id = serialize_id(serializer, state ? state->end_id : 0);

        if (!state)
            state = append_state(assembly, start_id, end_id);
        SERIALIZE_NUMBER(serializer, state->is_defined);
        SERIALIZE_NUMBER(serializer, state->is_guessed);
        SERIALIZE_UP_TO(serializer, state->defined_role, ROLE_MPI);
        SERIALIZE_UP_TO(serializer, state->guessed_role, ROLE_MPI);
        serialize_own_text(serializer, &state->name);
        serialize_share(serializer, &state->share);
    }
}

void serialize_assembly(struct serializer *serializer, struct assembly *assembly) {
    serialize_own_text(serializer, &assembly->fields);
    serialize_own_text(serializer, &assembly->user);
    SERIALIZE_NUMBER(serializer, assembly->has_untrusted);
    SERIALIZE_NUMBER(serializer, assembly->makes_no_node);
    SERIALIZE_NUMBER(serializer, assembly->is_wrapped);
    SERIALIZE_NUMBER(serializer, assembly->lacks_shares);
    SERIALIZE_UP_TO(serializer, assembly->stamp, MAX_STAMP);
    SERIALIZE_UP_TO(serializer, assembly->lowest_rank, MAX_TIMELINES);
    SERIALIZE_FIGURES(serializer, &assembly->at, &assembly->ranks, &assembly->job_ranks,
                      &assembly->timelines, &assembly->steps.first_s, &assembly->steps.last_s);
    serialize_figures(serializer, assembly->steps.until, STEP_KNOTS);
    serialize_map(serializer, &assembly->rank_bits);
    serialize_map(serializer, &assembly->nodes);
    serialize_share(serializer, &assembly->mpi);
    serialize_share(serializer, &assembly->other);
    serialize_states(serializer, assembly);
}
