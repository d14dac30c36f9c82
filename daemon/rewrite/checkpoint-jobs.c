/* Jobs that lack some ranks. A checkpoint has only their sums, so the lowest rank gets those. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "daemon/rewrite/checkpoint-conversion.h"

#define JOB_KNOTS 64
/* This keeps an event well below the limits of a request. */
#define RANKS_PER_EVENT 2048

struct old_job {
    json_t *fields;
    const char *trace, *user;
    bool is_untrusted, is_wrapped, lacks_shares;
    int64_t stamp;
    uint64_t lowest_rank;
    double at, ranks, job_ranks, timelines, first_s, last_s;
    double steps[JOB_KNOTS];
    struct intmap rank_bits, nodes;
    json_t *states, *shares; /* rows */
};

static void old_job_done(struct old_job *job) {
    json_decref(job->fields);
    json_decref(job->states);
    json_decref(job->shares);
    intmap_done(&job->rank_bits);
    intmap_done(&job->nodes);
}

static void read_share(struct reader *in, struct old_job *job, size_t place) {
    json_t *row = must(json_pack("[I]", (json_int_t)place));

    for (int i = 0; i < 6; i++)
        json_array_append_new(row, json_real(read_figure(in)));
    json_push(job->shares, row);
}

/* One that some nodes defined and others guessed has a row for each. */
static void read_state(struct reader *in, struct old_job *job) {
    static const char *const kinds[] = {"logger", "user", "mpi"};
    int32_t start_id = (int32_t)(uint32_t)read_number(in);
    int32_t end_id = (int32_t)(uint32_t)read_number(in);
    bool is_defined = read_number(in);
    bool is_guessed = read_number(in);
    const char *defined_as = kinds[read_up_to(in, 2)];
    const char *guessed_as = kinds[read_up_to(in, 2)];
    const char *name = read_text(in);

    read_share(in, job, SHARE_OF_STATES + json_array_size(job->states));
    if (is_defined)
        json_array_append_new(job->states,
                              json_pack("[iisbs]", start_id, end_id, defined_as, true, name));
    if (is_guessed)
        json_array_append_new(job->states,
                              json_pack("[iisbs]", start_id, end_id, guessed_as, false, name));
}

/* The key is the task and the id, each after its length and a colon, then a colon and the trace. */
static void read_job(struct reader *in, const char *key, struct old_job *job) {
    job->trace = strrchr(key, ':') ? strrchr(key, ':') + 1 : "";
    job->fields = json_loads(read_text(in), 0, NULL);
    job->user = read_text(in);
    job->is_untrusted = read_number(in);
    job->is_wrapped = read_number(in);
    job->lacks_shares = read_number(in);
    job->stamp = (int64_t)read_up_to(in, MAX_STAMP);
    job->lowest_rank = read_number(in);
    job->at = read_figure(in);
    job->ranks = read_figure(in);
    job->job_ranks = read_figure(in);
    job->timelines = read_figure(in);
    job->first_s = read_figure(in);
    job->last_s = read_figure(in);
    read_figures(in, job->steps, JOB_KNOTS);
    read_map(in, &job->rank_bits);
    read_map(in, &job->nodes);

    job->states = must(json_array());
    job->shares = must(json_array());
    read_share(in, job, SHARE_OF_MPI);
    read_share(in, job, SHARE_OF_OTHER);
    for (size_t left = read_count(in); left > 0 && !in->failed; left--)
        read_state(in, job);
    in->failed |= !json_is_object(job->fields);
}

static void write_rank(struct writer *out, const struct old_job *job, uint64_t rank) {
    bool has_sums = rank == job->lowest_rank;
    json_auto_t *none = must(json_array());

    writer_begin_array(out, NULL);
    writer_number(out, NULL, (double)rank);
    writer_number(out, NULL, job->first_s);
    writer_number(out, NULL, job->last_s);
    writer_number(out, NULL, has_sums ? job->timelines - job->ranks + 1 : 1);
    writer_json(out, NULL, has_sums && !job->lacks_shares ? job->shares : none);
    writer_end_array(out);
}

/* Part 0 has the lowest rank, and each has every `parts`th of the others. */
static void write_ranks(struct writer *out, const struct old_job *job, size_t part, size_t parts) {
    size_t slot = 0, others = 0;
    uint64_t word = 0;

    writer_begin_array(out, "ranks");
    if (part == 0)
        write_rank(out, job, job->lowest_rank);
    for (uint64_t bits; (bits = intmap_next(&job->rank_bits, &slot, &word)) != 0;)
        for (uint64_t bit = 0; bit < 64; bit++)
            if ((bits >> bit & 1) && 64 * word + bit != job->lowest_rank &&
                ++others % parts == part)
                write_rank(out, job, 64 * word + bit);
    writer_end_array(out);
}

/* Of the nodes only their number is known, so all but the lowest rank's get made-up names. They are
 * only ever counted. */
static void write_job_part(struct conversion *c, const struct old_job *job, size_t part,
                           size_t parts) {
    size_t node = job->nodes.count > 0 ? part % job->nodes.count : 0;
    CLEANUP(buffer_done) struct buffer node_name = {0};
    struct writer out = conversion_begin_event(c);
    const char *key;
    json_t *value;

    buffer_printf(&node_name, "node %zu of the job", node + 1);
    json_object_foreach (job->fields, key, value)
        if (node > 0 && strcmp(key, "node") == 0)
            writer_string(&out, key, buffer_string(&node_name));
        else
            writer_json(&out, key, value);

    writer_begin_object(&out, "part");
    if (*job->trace)
        writer_string(&out, "trace", job->trace);
    writer_number(&out, "job_ranks", job->job_ranks);
    writer_bool(&out, "wrapped", job->is_wrapped);
    if (!job->lacks_shares)
        writer_json(&out, "states", job->states);
    write_ranks(&out, job, part, parts);
    writer_begin_array(&out, "steps");
    for (size_t knot = 0; knot < JOB_KNOTS; knot++)
        writer_number(&out, NULL, part == 0 ? job->steps[knot] : 0);
    writer_end_array(&out);
    writer_end_object(&out);

    writer_number(&out, "stamp", (double)job->stamp);
    conversion_end_event(
        c, &out, (struct log_event){job->at, job->user, !job->is_untrusted, CHANGE_JOB_PART});
}

void conversion_write_jobs(struct conversion *c) {
    for (size_t owners = read_count(&c->in); owners > 0; owners--) {
        read_text(&c->in);
        for (const char *key; *(key = read_text(&c->in));) {
            CLEANUP(old_job_done) struct old_job job = {0};

            read_job(&c->in, key, &job);

            size_t most = 64 * job.rank_bits.count;
            size_t parts = MAX(job.nodes.count, 1 + most / RANKS_PER_EVENT);
            for (size_t part = 0; part < parts && (double)part < job.ranks; part++)
                write_job_part(c, &job, part, parts);
        }
    }
}
