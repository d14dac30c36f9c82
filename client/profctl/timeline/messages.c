#include "client/profctl/timeline/messages.h"

#include <stdlib.h>

#include "common/base/alloc.h"

struct message_end {
    uint64_t channel;
    int64_t time_ns;
    double bytes; /* unknown for a receive */
    struct lane lane;
};

static bool is_send(const struct message_end *end) {
    return known(end->bytes);
}

void messages_done(struct messages *messages) {
    free(messages->ends);
    intmap_done(&messages->under_way);
}

void messages_add(struct messages *messages, const struct track *track,
                  const struct trace_event *event, int64_t time_ns) {
    bool sent = event->kind == TRACE_SEND;

    messages->surplus += sent ? 1 : -1;
    messages->imbalance += sent ? hash_mix(event->channel) : -hash_mix(event->channel);
    if (time_ns < track->window.from_ns) {
        int64_t count = (int64_t)intmap_get(&messages->under_way, event->channel) + (sent ? 1 : -1);

        if (count == 0)
            intmap_remove(&messages->under_way, event->channel);
        else
            intmap_put(&messages->under_way, event->channel, (uint64_t)count);
    } else if (time_ns <= track->window.to_ns) {
        messages->ends =
            xgrow(messages->ends, &messages->capacity, messages->count + 1, sizeof *messages->ends);
        messages->ends[messages->count++] = (struct message_end){
            event->channel, time_ns, sent ? event->bytes : UNKNOWN, track->lane};
    }
}

/* Within a channel, the sends come first. */
static int by_channel(const void *a, const void *b) {
    const struct message_end *first = a, *second = b;

    if (first->channel != second->channel)
        return first->channel < second->channel ? -1 : 1;
    if (is_send(first) != is_send(second))
        return is_send(first) ? -1 : 1;
    return (first->time_ns > second->time_ns) - (first->time_ns < second->time_ns);
}

/* Clocks differ between nodes, and viewers drop a flow that ends before it starts. */
static void write_flow(struct trace_events *events, const struct message_end *send,
                       const struct message_end *receive) {
    bool is_backward = receive->time_ns < send->time_ns;
    const struct message_end *first = is_backward ? receive : send;
    const struct message_end *second = is_backward ? send : receive;

    trace_events_flow(events,
                      (struct flow){is_backward ? "backward message" : "message", first->lane,
                                    second->lane, first->time_ns, second->time_ns, send->bytes});
}

size_t messages_write(struct messages *messages, struct trace_events *events) {
    const struct message_end *ends = messages->ends;
    size_t alone = messages->count;

    if (messages->count > 0)
        qsort(messages->ends, messages->count, sizeof *ends, by_channel);

    for (size_t sends = 0, next; sends < messages->count; sends = next) {
        int64_t under_way = (int64_t)intmap_get(&messages->under_way, ends[sends].channel);
        size_t receives = sends;

        for (next = sends; next < messages->count && ends[next].channel == ends[sends].channel;)
            receives += is_send(&ends[next++]);

        size_t send = sends + (size_t)(under_way < 0 ? -under_way : 0);
        size_t receive = receives + (size_t)(under_way > 0 ? under_way : 0);
        for (; send < receives && receive < next; alone -= 2)
            write_flow(events, &ends[send++], &ends[receive++]);
    }
    return alone;
}
