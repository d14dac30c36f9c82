#include "daemon/rewrite/summaries.h"

#include <sys/param.h>

static struct writer begin_body(struct buffer *body) {
    struct writer writer = {body};

    body->length = 0;
    writer_begin_object(&writer, NULL);
    return writer;
}

static int finish(const struct summary_sink *sink, struct writer *writer, struct log_event event,
                  struct error *error) {
    writer_end_object(writer);
    event.user = "";
    event.trusted = true;
    event.body = buffer_string(writer->out);
    return sink->take(sink->context, &event, error);
}

int summarize_runs(const struct summary_sink *sink, const struct retired_runs *retired,
                   struct error *error) {
    CLEANUP(buffer_done) struct buffer body = {0};
    int r = 0;

    for (size_t first = 0; r == 0 && first < retired->count; first += RETIRED_RUNS_PER_EVENT) {
        struct writer writer = begin_body(&body);
        /* It is as old as its oldest run, so that an erasure which reaches that reaches it. */
        double at = time_of_stamp(retired_runs_encode(&writer, retired, first));

        r = finish(sink, &writer,
                   (struct log_event){at, .kind = CHANGE_RUN_RETIRED, .origin = sink->origin},
                   error);
    }
    return r;
}

int summarize_curve(const struct summary_sink *sink, const struct curve_record *curve,
                    struct error *error) {
    CLEANUP(buffer_done) struct buffer body = {0};
    struct writer writer = begin_body(&body);

    curve_record_encode(&writer, curve);
    return finish(sink, &writer,
                  (struct log_event){sink->at, .kind = CHANGE_POWER_CURVE, .origin = sink->origin},
                  error);
}

int summarize_seqs(const struct summary_sink *sink, const char *origin, const struct ranges *seqs,
                   int64_t retired_seq, struct error *error) {
    struct log_event event = {sink->at, .kind = CHANGE_EVENTS_RETIRED, .origin = origin,
                              .seq = retired_seq};
    CLEANUP(buffer_done) struct buffer body = {0};
    size_t count = 0;
    int r = 0;

    while (count < seqs->count && seqs->items[count].from <= retired_seq)
        count++;

    for (size_t first = 0; r == 0 && first < count; first += MAX_SEQ_RANGES) {
        struct writer writer = begin_body(&body);

        writer_begin_array(&writer, "seqs");
        for (size_t i = first; i < MIN(count, first + MAX_SEQ_RANGES); i++) {
            writer_begin_array(&writer, NULL);
            writer_number(&writer, NULL, (double)seqs->items[i].from);
            writer_number(&writer, NULL, (double)MIN(seqs->items[i].to, retired_seq));
            writer_end_array(&writer);
        }
        writer_end_array(&writer);
        r = finish(sink, &writer, event, error);
    }
    return r;
}
