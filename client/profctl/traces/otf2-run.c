#include "client/profctl/traces/otf2-run.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>

#include "client/profctl/traces/otf2-phases.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/trace/otf2-anchor.h"
#include "common/wire/records.h"

/* A meter starts and stops a little apart from the program. Within this share of the run, its mean
 * power stands for the whole. */
#define METER_SLACK 0.1

/* Score-P, TAU and EZTrace give every anchor file the same name, and a task of that name would mix
 * all programs. */
static int name_task(json_t *record, const char *anchor, const json_t *facts, struct error *error) {
    CLEANUP(freep) char *stem = must(strndup(anchor, strlen(anchor) - strlen(OTF2_ANCHOR_SUFFIX)));
    CLEANUP(freep) char *program = xstrdup(json_word(facts, "program"));
    CLEANUP(freep) char *copy = xstrdup(anchor);
    CLEANUP(freep) char *directory = realpath(dirname(copy), NULL);
    const char *name = basename(stem);

    if (strcmp(name, "traces") == 0 || strcmp(name, "eztrace_log") == 0)
        name = *program ? basename(program) : directory ? basename(directory) : "";
    if (!*name || !text_is_utf8(name))
        return error_set(error, -EINVAL, "name its task with --task");

    json_put_text(record, "task", name);
    return 0;
}

/* Unknown unless each node has a meter for all of it, which ran for as long as the program. */
static double energy_of_nodes(const json_t *facts, const struct timelines *timelines) {
    double span_s = timelines->last_s - timelines->first_s, energy_j = 0;
    json_auto_t *nodes = must(json_object());
    json_t *counter;
    size_t i;

    json_array_foreach (json_member(facts, "energy"), i, counter) {
        double first_s = json_figure(counter, "first"), last_s = json_figure(counter, "last");
        double apart_s = fabs(first_s - timelines->first_s) + fabs(last_s - timelines->last_s);
        const char *node = json_word(counter, "node");

        if (json_is_true(json_member(counter, "whole_node")) && !json_member(nodes, node) &&
            json_figure(counter, "energy_j") > 0 && apart_s <= METER_SLACK * span_s) {
            energy_j += json_figure(counter, "energy_j") / (last_s - first_s) * span_s;
            json_put(nodes, node, json_true());
        }
    }
    return (double)json_object_size(nodes) == json_figure(facts, "node_count") ? energy_j : UNKNOWN;
}

/* The identifier is random, but old releases of OTF2 leave it 0. */
static struct hash id_of(const json_t *facts, const struct timelines *timelines) {
    struct hash hash = HASH_INIT;

    hash_add_string(&hash, json_word(facts, "trace_id"));
    hash_add_number(&hash, timelines->first_s);
    hash_add_number(&hash, timelines->last_s);
    return hash;
}

/* The run has no progress: its steps are not those that profd's tracer counts in a running job. */
int otf2_run(const char *anchor, json_t *record, struct error *error) {
    CLEANUP(otf2_phases_done) struct otf2_phases phases = {0};
    CLEANUP(run_done) struct run run;
    const struct timelines *timelines = &phases.timelines;
    char id[HASH_HEX_SIZE];

    run_init(&run);
    int r = otf2_phases_find(&phases, anchor, &run, error);
    if (r == 0 && !json_member(record, "task"))
        r = name_task(record, anchor, phases.facts, error);
    if (r < 0)
        return r;

    hash_to_hex(id_of(phases.facts, timelines), id);
    run.id = id;
    run.measures.duration_s = timelines->last_s - timelines->first_s;
    run.measures.energy_j = energy_of_nodes(phases.facts, timelines);
    run.job_request.cores = (double)timelines->count;
    run.job_request.node_count = json_figure(phases.facts, "node_count");
    run_fill_json(record, &run);
    return 0;
}
