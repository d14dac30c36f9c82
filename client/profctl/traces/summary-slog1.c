#include <stdlib.h>

#include "client/profctl/traces/summary.h"
#include "common/base/alloc.h"
#include "common/trace/slog1-frames.h"

/* The states, or the arrows, of one label. */
struct labelled {
    struct lengths wholes;
    double pieces[SLOG1_WHOLE], pieces_s;
    json_t *per_rank; /* seconds; NULL until it has a record */
};

struct census {
    struct slog1 slog;
    json_t **labels;       /* by position among the types */
    size_t *first_of_name; /* the same: the first type with that label */
    struct labelled (*by_type)[2];
    struct intmap threads;
    bool nodes[UINT16_MAX + 1];
    double records, first_s, last_s;
};

static void census_done(struct census *census) {
    for (size_t i = 0; census->labels && i < census->slog.n_types; i++) {
        json_decref(census->labels[i]);
        json_decref(census->by_type[i][false].per_rank);
        json_decref(census->by_type[i][true].per_rank);
    }
    free(census->labels);
    free(census->first_of_name);
    free(census->by_type);
    intmap_done(&census->threads);
    slog1_done(&census->slog);
}

static void group_by_label(struct census *census) {
    size_t count = census->slog.n_types;
    json_auto_t *firsts = must(json_object());

    census->labels = xcalloc(count + 1, sizeof(json_t *));
    census->first_of_name = xcalloc(count + 1, sizeof *census->first_of_name);
    census->by_type = xcalloc(count + 1, sizeof *census->by_type);
    for (size_t i = 0; i < count; i++) {
        const char *label =
            json_string_value(census->labels[i] = name_to_json(census->slog.types[i].label));

        if (!json_member(firsts, label))
            json_put(firsts, label, json_integer((json_int_t)i));
        census->first_of_name[i] = (size_t)json_integer_value(json_member(firsts, label));
    }
}

static void count_interval(struct census *census, const struct slog1_interval *interval) {
    size_t type = census->first_of_name[interval->type - census->slog.types];
    struct labelled *labelled = &census->by_type[type][interval->is_arrow];
    double end_s = interval->start_s + interval->duration_s;

    census->first_s =
        census->records > 0 ? fmin(census->first_s, interval->start_s) : interval->start_s;
    census->last_s = census->records > 0 ? fmax(census->last_s, end_s) : end_s;
    census->records++;
    census->nodes[interval->node] = true;
    intmap_put(&census->threads, intmap_pair((int32_t)interval->node, (int32_t)interval->thread),
               1);

    if (interval->piece == SLOG1_WHOLE)
        lengths_add(&labelled->wholes, interval->duration_s);
    else {
        labelled->pieces[interval->piece]++;
        labelled->pieces_s += interval->duration_s;
    }

    if (!labelled->per_rank)
        labelled->per_rank = must(json_object());
    member_add(labelled->per_rank,
               rank_key(slog1_rank(&census->slog, interval->node, interval->thread)).text,
               interval->duration_s);
}

static int count_frames(struct census *census, json_t *frames, struct error *error) {
    CLEANUP(slog1_intervals_done) struct slog1_intervals intervals = {0};
    const size_t *counts = intervals.by_sector;
    int r = 0;

    for (size_t i = 0; r == 0 && i < census->slog.n_frames; i++) {
        const struct slog1_frame *frame = &census->slog.frames[i];

        r = slog1_read_frame(&census->slog, frame, &intervals, error);
        for (size_t j = 0; j < intervals.count; j++)
            if (slog1_starts_here(&intervals.all[j]))
                count_interval(census, &intervals.all[j]);
        json_push(frames,
                  json_pack("{sI sfsf sisisisi}", "offset", (json_int_t)frame->offset, "start",
                            frame->start_s, "end", frame->end_s, "current",
                            (int)counts[SLOG1_CURRENT], "incoming", (int)counts[SLOG1_INCOMING],
                            "passing", (int)counts[SLOG1_PASSING], "outgoing",
                            (int)counts[SLOG1_OUTGOING]));
    }
    return r;
}

static json_t *statistics_to_json(const struct slog1 *slog) {
    json_t *sets = must(json_array());

    for (size_t position = 0; position < slog->n_sets; position++) {
        const struct slog1_set *set = &slog->sets[position];
        json_t *bins = must(json_array());

        for (size_t i = 0; i < slog->n_bins; i++)
            json_push(bins, json_real(set->bins[i]));
        json_push(sets, json_pack("{sisoso}", "type", (int)set->type, "label",
                                  name_to_json(set->label), "bins", bins));
    }
    return must(json_pack("{sfsfsiso}", "start", slog->sets_start_s, "end", slog->sets_end_s,
                          "bin_count", (int)slog->n_bins, "sets", sets));
}

static json_t *type_to_json(const struct slog1_type *type) {
    const struct buffer *names = &type->argument_names;
    json_t *arguments = must(json_array());

    for (size_t at = 0; at < names->length; at += strlen(names->data + at) + 1)
        json_push(arguments, name_to_json(names->data + at));
    return json_pack("{sisi sososo so}", "type", (int)type->type, "piece", (int)type->piece,
                     "class", name_to_json(type->class), "label", name_to_json(type->label),
                     "colour", name_to_json(type->colour), "arg_names", arguments);
}

static json_t *thread_to_json(const struct slog1_thread *row) {
    return json_pack("{sIsIsIsIsI}", "node", (json_int_t)row->node, "thread",
                     (json_int_t)row->thread, "os_process", (json_int_t)row->os_process,
                     "os_thread", (json_int_t)row->os_thread, "app", (json_int_t)row->rank);
}

static json_t *layout_to_json(const struct slog1_layout *row) {
    return json_pack("{sisisisi}", "type", (int)row->type, "piece", (int)row->piece, "assocs",
                     (int)row->associations, "args", (int)row->arguments);
}

static void add_tables(json_t *summary, const struct slog1 *slog) {
    if (slog->n_bins > 0)
        json_put(summary, "statistics", statistics_to_json(slog));
    for (size_t i = 0; i < slog->n_types; i++)
        json_push(json_member(summary, "profile"), type_to_json(&slog->types[i]));
    for (size_t i = 0; i < slog->n_threads; i++)
        json_push(json_member(summary, "thread_table"), thread_to_json(&slog->threads[i]));
    for (size_t i = 0; i < slog->n_layouts; i++)
        json_push(json_member(summary, "record_definitions"), layout_to_json(&slog->layouts[i]));
}

static void add_labelled(json_t *summary, const char *label, const struct labelled *labelled,
                         bool is_arrow) {
    const double *pieces = labelled->pieces;

    if (!labelled->per_rank)
        return;

    json_t *figures = lengths_to_json(labelled->wholes);
    json_put(json_member(summary, is_arrow ? "arrows" : "states"), label, figures);
    if (pieces[SLOG1_FIRST] + pieces[SLOG1_MIDDLE] + pieces[SLOG1_LAST] > 0)
        json_put(figures, "pieces",
                 json_pack("{sfsfsfsf}", "begin", pieces[SLOG1_FIRST], "middle",
                           pieces[SLOG1_MIDDLE], "end", pieces[SLOG1_LAST], "total",
                           labelled->pieces_s));
    if (!is_arrow)
        json_put(json_member(summary, "rank_totals"), label, json_incref(labelled->per_rank));
}

static void add_counts(json_t *summary, const struct census *census) {
    json_put_figure(summary, "interval_records", census->records);
    json_put_figure(summary, "active_threads", (double)census->threads.count);
    json_put(summary, "time", span_to_json(census->first_s, census->last_s));
    for (size_t node = 0; node < ELEMENTS(census->nodes); node++)
        if (census->nodes[node])
            json_push(json_member(summary, "nodes"), json_integer((json_int_t)node));

    for (size_t i = 0; i < census->slog.n_types; i++) {
        add_labelled(summary, json_string_value(census->labels[i]), &census->by_type[i][false],
                     false);
        add_labelled(summary, json_string_value(census->labels[i]), &census->by_type[i][true],
                     true);
    }
}

int summarise_slog1(FILE *file, json_t **ret, struct error *error) {
    CLEANUP(census_done) struct census census = {0};
    struct slog1 *slog = &census.slog;

    int r = slog1_open(slog, file, error);
    if (r < 0 && slog->n_threads + slog->n_types == 0)
        return r;

    json_t *summary = *ret = must(json_pack(
        "{ss ss sI sn s[]s[]s[]s[]s[] s{}s{}s{}}", "format", "slog1", "version", "0.9",
        "frame_size", (json_int_t)slog->frame_bytes, "statistics", "profile", "thread_table",
        "record_definitions", "frames", "nodes", "states", "arrows", "rank_totals"));
    group_by_label(&census);
    if (r == 0)
        r = count_frames(&census, json_member(summary, "frames"), error);
    add_tables(summary, slog);
    add_counts(summary, &census);

    if (r == 0 && slog->damage.message[0])
        return error_set(error, -EINVAL, "%s", slog->damage.message);
    return r;
}
