#include "client/profctl/otf2/otf2.h"
#include "client/profctl/traces/pairing.h"
#include "common/stats/histogram.h"

/* Activity is binned from the first thread's start. If another began well before that, this makes
 * the pairing ready to begin there. */
static bool rewind_to_start(struct pairing *pairing) {
    const struct timelines *timelines = &pairing->timelines;
    const struct timeline *earliest = timelines->all;
    struct error ignored;

    for (size_t i = 1; i < timelines->count; i++)
        if (timelines->all[i].first_s < earliest->first_s)
            earliest = &timelines->all[i];
    if (timelines->count == 0 || timelines->all[0].first_s - earliest->first_s <=
                                     (timelines->last_s - timelines->first_s) / HISTOGRAM_BINS)
        return false;

    struct trace_event start = {earliest->first_s, TRACE_PRESENCE, earliest->rank,
                                earliest->thread};
    pairing_rewind(pairing);
    return timelines_admit(&pairing->timelines, &start, &ignored) >= 0;
}

static double count_streams(const json_t *locations, const struct timelines *timelines) {
    double count = 0;
    json_t *location;
    size_t i;

    json_array_foreach (locations, i, location)
        count += json_is_true(json_member(location, "gpu")) &&
                 intmap_get(&timelines->by_rank_and_thread,
                            intmap_pair((int32_t)json_figure(location, "rank"),
                                        (int32_t)json_figure(location, "thread")));
    return count;
}

int summarise_otf2(const char *anchor, json_t **ret, struct error *error) {
    CLEANUP(pairing_done) struct pairing pairing = {0};
    json_auto_t *summary = NULL;

    int r = otf2_play(anchor, OTF2_THREADS_AND_STREAMS, pairing_sink(&pairing), &summary, error);
    if (r == 0 && rewind_to_start(&pairing))
        r = otf2_play(anchor, OTF2_THREADS_AND_STREAMS, pairing_sink(&pairing), &summary, error);
    if (!summary || (r < 0 && pairing.timelines.count == 0))
        return r;

    json_put_figure(summary, "gpu_streams",
                    count_streams(json_member(summary, "locations"), &pairing.timelines));
    pairing_describe(&pairing, summary);
    *ret = TAKE(summary);
    return r;
}
