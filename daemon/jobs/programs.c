#include "daemon/jobs/programs.h"

#include "common/base/alloc.h"
#include "common/base/limits.h"
#include "common/wire/records.h"

/* The ranks' clocks are not the wrapper's. */
#define CLOCK_SLACK 1.01

enum {
    SEEN_BY_RANK = 1,
    SEEN_MERGED,
};

void programs_done(struct programs *programs) {
    intmap_done(&programs->by_job);
    intmap_done(&programs->by_span);
    *programs = (struct programs){0};
}

/* On a socket, the tracer gives all programs of a command the same job id, so the span tells them
 * apart. A merged file's span may differ from that of its ranks' files, but its job id is unique.
 */
static bool note_if_new(struct programs *programs, const struct trace_header *header,
                        double span_s) {
    struct hash with_span = header->job;
    uint64_t seen = intmap_get(&programs->by_job, hash_fold(header->job));

    hash_add_number(&with_span, span_s);
    if (seen == SEEN_MERGED || (seen && !header->local) ||
        intmap_get(&programs->by_span, hash_fold(with_span)))
        return false;

    intmap_put(&programs->by_job, hash_fold(header->job),
               header->local ? SEEN_BY_RANK : SEEN_MERGED);
    intmap_put(&programs->by_span, hash_fold(with_span), true);
    return true;
}

static void add_figure(json_t *sum, const json_t *more, const char *name, bool is_peak) {
    double had = known_or(json_figure(sum, name), 0), figure = json_figure(more, name);

    if (known(figure))
        json_put_figure(sum, name, is_peak ? fmax(had, figure) : had + figure);
}

static void add_measures(json_t *sum, const json_t *more) {
    for (enum measure measure = 0; measure < N_MEASURES; measure++)
        add_figure(sum, more, measure_fields[measure].name,
                   measure == MEASURE_PEAK_MEMORY || measure == MEASURE_THREADS);
}

/* Returns false if there is no room for it. */
static bool add_phase(json_t *phases, const json_t *more) {
    json_t *phase;
    size_t i;

    json_array_foreach (phases, i, phase)
        if (strcmp(json_word(phase, "name"), json_word(more, "name")) == 0) {
            add_measures(phase, more);
            return true;
        }
    if (json_array_size(phases) == LIMIT_PHASES)
        return false;

    json_push(phases, json_deep_copy(more));
    return true;
}

static bool add_trace(json_t *sum, const json_t *trace) {
    const json_t *phases = json_member(trace, "phases");

    add_measures(sum, trace);
    add_figure(sum, trace, "cores", true);
    /* One program's steps say nothing of how far the next has come. */
    json_object_del(sum, "progress");
    /* The sum is trusted only if every trace was. */
    json_object_set(sum, "as_user", json_member(trace, "as_user"));

    for (size_t i = 0; i < json_array_size(phases); i++)
        if (!add_phase(json_member(sum, "phases"), json_array_get(phases, i)))
            return false;
    return true;
}

void programs_add(struct programs *programs, json_t **sum, const struct trace_header *header,
                  const json_t *trace) {
    if (isinf(programs->expected) ||
        !note_if_new(programs, header, json_figure(trace, "duration_s")))
        return;

    programs->count++;
    if (!*sum)
        *sum = must(json_deep_copy(trace));
    else if (programs->count > LIMIT_PROGRAMS || !add_trace(*sum, trace))
        programs->expected = INFINITY;
}

bool programs_overlap(const struct programs *programs, const json_t *sum, double duration_s) {
    return programs->count > 1 && json_figure(sum, "duration_s") > CLOCK_SLACK * duration_s;
}
