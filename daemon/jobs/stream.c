#include "daemon/jobs/stream.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "common/trace/clog.h"
#include "common/wire/records.h"

struct wrapping {
    bool supervised;
    double programs; /* of the wrapped command, as far as the sender knows */
};

struct stream {
    struct live_jobs *live;
    json_t *params; /* the run's fields */
    struct ranks_given given;
    struct clog decoder;

    struct live_job *job; /* once the file has begun */
    struct part *part;    /* until it has ended */
    char *sender;
    double most_jobs;
    size_t decoder_bytes; /* as counted in the job's */
    struct wrapping wrapping;
    bool resend, is_held;
};

static const struct field wrapping_fields[] = {
    {"wrapped", offsetof(struct wrapping, supervised), UNIT_FLAG},
    {"programs", offsetof(struct wrapping, programs), UNIT_COUNT, 1, 1e9},
    {0},
};

static void move_fields(json_t *to, json_t *from, const struct field *fields) {
    FIELDS_FOREACH (field, fields) {
        json_object_set(to, field->name, json_member(from, field->name));
        json_object_del(from, field->name);
    }
}

static void name_by_trace(json_t *params, const struct trace_header *header) {
    char id[HASH_HEX_SIZE];

    hash_to_hex(header->job, id);
    if (!json_member(params, "id"))
        json_put_text(params, "id", id);
}

static int on_begin(void *context, const struct trace_header *header, struct error *error) {
    struct stream *stream = context;

    if (header->has_job_id)
        name_by_trace(stream->params, header);

    int r = live_join(stream->live, stream->params, header, stream->most_jobs, &stream->job, error);
    if (r < 0)
        return r;

    stream->part = job_add_part(&stream->job->job, header);
    if (known(stream->given.ranks))
        stream->job->job.stated_ranks = (int32_t)stream->given.ranks;
    return 0;
}

static int on_event(void *context, const struct trace_event *event, struct error *error) {
    return part_add(((struct stream *)context)->part, event, error);
}

static int on_definition(void *context, const struct trace_definition *definition,
                         struct error *error) {
    return states_define(&((struct stream *)context)->part->context->states, definition, error);
}

int stream_new(struct live_jobs *live, json_t *params, const struct caller *caller,
               double most_jobs, struct stream **ret, struct error *error) {
    json_auto_t *run_fields = must(json_copy(params));
    json_auto_t *own_fields = must(json_object());
    struct ranks_given given = {UNKNOWN, UNKNOWN};
    struct wrapping wrapping = {.programs = 1};

    move_fields(own_fields, run_fields, stream_own_fields);
    move_fields(own_fields, run_fields, wrapping_fields);

    int r =
        FIELDS_DECODE(own_fields, error, {stream_own_fields, &given}, {wrapping_fields, &wrapping});
    if (r == 0 && wrapping.supervised && !json_member(params, "id"))
        r = field_missing(error, "with wrapped, id");
    /* A mistake should show now, and not after the whole trace has been sent. */
    if (r == 0)
        r = run_check_fields_for_trace(run_fields, error);
    if (r < 0)
        return r;

    /* It goes into the job's fields, so a run that the user had any part in gets the user's rights.
     */
    if (!caller->trusted)
        json_put_text(run_fields, "as_user", caller->user);

    struct stream *stream = *ret = xcalloc(1, sizeof *stream);
    *stream = (struct stream){live,
                              TAKE(run_fields),
                              given,
                              .wrapping = wrapping,
                              .most_jobs = most_jobs,
                              .sender = xstrdup(caller->user)};
    clog_init(&stream->decoder, (struct trace_sink){on_begin, on_event, on_definition, stream},
              (int32_t)known_or(given.rank, NO_RANK));
    return 0;
}

static int weigh(struct stream *stream, size_t decoder_bytes, struct error *error) {
    stream->job->decoders_bytes += decoder_bytes - stream->decoder_bytes;
    stream->decoder_bytes = decoder_bytes;
    return live_weigh(stream->live, stream->job, error);
}

void stream_free(struct stream *stream) {
    if (!stream)
        return;

    if (stream->part)
        job_drop_part(&stream->job->job, stream->part);
    if (stream->job) {
        (void)weigh(stream, 0, &(struct error){0});
        live_leave(stream->live, stream->job);
    }
    clog_done(&stream->decoder);
    json_decref(stream->params);
    free(stream->sender);
    free(stream);
}

int stream_feed(struct stream *stream, const void *bytes, size_t length, struct error *error) {
    int r = clog_feed(&stream->decoder, bytes, length, error);

    if (stream->job && length > 0)
        stream->job->heard_at_s = system_uptime_s();
    if (stream->job && stream->decoder.header.has_job_id)
        name_by_trace(stream->job->params, &stream->decoder.header);
    if (stream->job && r == 0)
        r = weigh(stream,
                  intmap_bytes(&stream->decoder.communicators.members) +
                      intmap_bytes(&stream->decoder.communicators.last_freed),
                  error);
    return r == CLOG_OTHER_FORMAT ? -EINVAL : r;
}

static int ask_for_resend(struct stream *stream, struct error *error) {
    live_publish(stream->live, stream->job);
    stream->resend = stream->job->awaits_resend = true;
    return error_set(error, -E2BIG,
                     "a definition changed the meaning of events that were no longer kept; now "
                     "that it is known, send the job again with the id %s",
                     json_word(stream->job->params, "id"));
}

int stream_finish(struct stream *stream, json_t **ret, struct error *error) {
    CLEANUP(run_done) struct run run = {0};
    struct live_job *live_job = stream->job;

    int r = clog_finish(&stream->decoder, error);
    if (r < 0)
        return r;

    name_by_trace(live_job->params, &stream->decoder.header);

    int32_t rank = stream->part->rank;
    r = job_finish_part(&live_job->job, TAKE(stream->part), error);
    if (r < 0)
        return r == -ESTALE ? ask_for_resend(stream, error) : r;

    if (job_missing_ranks(&live_job->job) > 0 && !live_job->is_public)
        return error_set(error, -EINVAL,
                         "this is one rank's file, and it does not name its job; send every "
                         "rank's file with the same id");
    if (job_missing_ranks(&live_job->job) > 0) {
        live_note_rank(live_job, rank, stream->sender, stream->wrapping.supervised);
        return 0;
    }

    r = job_make_run(&live_job->job, &run, error);
    if (r < 0)
        return r;

    /* What the requests gave comes before what the trace shows. */
    *ret = must(json_copy(live_job->params));
    run_fill_json(*ret, &run);
    return 0;
}

void stream_await_wrapper(struct stream *stream, struct supervised_jobs *supervised,
                          const struct model *model, json_t **run) {
    if (!stream->wrapping.supervised)
        return;

    *run = supervised_hold_trace(supervised, model, *run, &stream->decoder.header,
                                 stream->wrapping.programs);
    stream->is_held = !*run;
}

void stream_hand_over(struct stream *stream, const struct model *model, part_taker take,
                      void *context) {
    struct live_job *job = stream->job;

    if (job_missing_ranks(&job->job) == 0)
        return;

    /* Sending a known job's files again must not make the log grow. */
    if (stream_verdict(stream, model).duplicate) {
        intmap_done(&job->unlogged);
        job->unlogged = (struct intmap){0};
    } else if (job->streams == 1)
        live_hand_over(stream->live, job, take, context);
}

struct verdict stream_verdict(const struct stream *stream, const struct model *model) {
    const json_t *params = stream->job ? stream->job->params : stream->params;
    struct verdict verdict = {json_text(params, "id"), .resend = stream->resend,
                              .held = stream->is_held};

    verdict.complete = stream->decoder.stage == CLOG_ENDED;
    verdict.duplicate =
        verdict.id && model_has_phases(model, json_word(params, "task"), verdict.id);
    verdict.missing_ranks = stream->job ? job_missing_ranks(&stream->job->job) : 0;
    return verdict;
}
