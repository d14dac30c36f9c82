/* What a relay keeps in its daemon and tells it: `relay.get` and `relay.report`. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

#define MAX_POSITION_BYTES 4096
#define PAGE_BYTES ((size_t)1 << 18)

struct asked {
    const char *after;
    double limit;
    json_t *origins;
    bool own;
};

/* Of too many gaps it lists the latest, which are the likeliest to be filled. */
static void write_origin(struct writer *result, const char *name, const struct origin *origin) {
    size_t n_gaps = origin && origin->gaps ? origin->gaps->count : 0;

    writer_begin_object(result, NULL);
    writer_string(result, "origin", name);
    writer_number(result, "seq", (double)origin_latest_seq(origin));
    writer_begin_array(result, "missing");
    for (size_t i = n_gaps - min_size(n_gaps, MAX_SEQ_RANGES); i < n_gaps; i++) {
        writer_begin_array(result, NULL);
        writer_number(result, NULL, (double)origin->gaps->items[i].from);
        writer_number(result, NULL, (double)origin->gaps->items[i].to);
        writer_end_array(result);
    }
    writer_end_array(result);
    writer_end_object(result);
}

/* Steps to the next origin that was asked for, after `name` or `n_listed` others. */
static bool next_origin(const struct service *service, const struct asked *asked, size_t n_listed,
                        char name[static ORIGIN_NAME_SIZE]) {
    const char *next;

    if (asked->origins)
        next = json_string_value(json_array_get(asked->origins, n_listed));
    else if (asked->own) {
        const struct lineage *lineage = store_lineage(service->store);
        struct origin_name after;

        origin_name_parse(name, &after);
        int64_t last = *name ? lineage_at(lineage, after.first_seq)->seqs.to : 0;
        next = last < MAX_SEQ ? lineage_at(lineage, last + 1)->name : NULL;
    } else
        return origins_next(&service->log_state.origins, name);

    if (next)
        (void)snprintf(name, ORIGIN_NAME_SIZE, "%s", next);
    return next;
}

static void write_origins(struct writer *result, const struct service *service,
                          const struct asked *asked) {
    size_t most_bytes = result->out->length + PAGE_BYTES, count = 0;
    char name[ORIGIN_NAME_SIZE], last[ORIGIN_NAME_SIZE] = "";
    bool has_more;

    (void)snprintf(name, sizeof name, "%s", asked->after);
    writer_begin_array(result, "origins");
    while ((has_more = next_origin(service, asked, count, name)) && count < (size_t)asked->limit &&
           result->out->length < most_bytes) {
        write_origin(result, name, origins_find(&service->log_state.origins, name));
        memcpy(last, name, sizeof last);
        count++;
    }
    writer_end_array(result);
    writer_string(result, "next", has_more ? last : NULL);
}

int method_relay_get(struct request *request) {
    static const struct field fields[] = {
        {"after", offsetof(struct asked, after), UNIT_NAME},
        {"limit", offsetof(struct asked, limit), UNIT_COUNT, 1, LIMIT_PAGE},
        {"origins", offsetof(struct asked, origins), UNIT_NAMES, 0, LIMIT_PAGE},
        {"own", offsetof(struct asked, own), UNIT_FLAG},
        {0},
    };
    const struct service *service = request->service;
    struct writer *result = &request->result;
    struct asked asked = {"", LIMIT_PAGE};

    int r = FIELDS_DECODE(request->params, &request->error, {fields, &asked});
    if (r < 0)
        return r;
    if (asked.origins && (asked.own || *asked.after))
        return error_set(&request->error, -EINVAL, "with origins, give neither own nor after");

    writer_string(result, "store", store_name(service->store));
    writer_string(result, "origin", store_origin(service->store));
    writer_number(result, "last_seq", (double)service_last_seq(service));
    buffer_printf(result->out, ",\"position\":%s",
                  service->relay.position ? service->relay.position : "null");
    write_origins(result, service, &asked);
    return 0;
}

struct reporting {
    struct background_task background;
    struct relay_report report;
    struct buffer position; /* empty if there is none */
    double unpublished_at;
    char *node;
};

static int note_first(void *context, const struct log_event *event, UNUSED struct error *error) {
    *(double *)context = event->at;
    return STORE_STOP;
}

static int store_report(struct background_task *background, struct store *store) {
    struct reporting *reporting = (struct reporting *)background;

    int r = store_keep_relay(store, reporting->position.data, &background->error);
    if (r < 0 || !known(reporting->report.published_seq))
        return r;
    return store_replay_own(store, (int64_t)reporting->report.published_seq, note_first,
                            &reporting->unpublished_at, &background->error);
}

static void adopt_report(struct background_task *background, struct service *service) {
    struct reporting *reporting = (struct reporting *)background;
    struct relay_status *relay = &service->relay;

    if (reporting->position.data) {
        free(relay->position);
        relay->position = xstrdup(reporting->position.data);
    }
    relay->unpublished_at = reporting->unpublished_at;
    relay_take_report(relay, &reporting->report, TAKE(reporting->node), system_time());
    service_hand_over_parts(service);
}

static void reporting_done(struct background_task *background) {
    struct reporting *reporting = (struct reporting *)background;

    buffer_done(&reporting->position);
    free(reporting->node);
}

static int encode_position(json_t *position, struct buffer *text, struct error *error) {
    if (!json_is_object(position))
        return error_set(error, -EINVAL, "position must be an object, got %s",
                         json_describe(position));

    writer_json(&(struct writer){text}, NULL, position);
    if (strlen(buffer_string(text)) > MAX_POSITION_BYTES)
        return error_set(error, -E2BIG, "position is longer than %d bytes", MAX_POSITION_BYTES);
    return 0;
}

int method_relay_report(struct request *request) {
#define REPORT(name) #name, offsetof(struct relay_report, name)
    static const struct field fields[] = {
        {REPORT(publish_only), UNIT_FLAG},
        {REPORT(connected), UNIT_FLAG},
        {REPORT(published_seq), UNIT_COUNT, 0, MAX_SEQ},
        {REPORT(behind), UNIT_COUNT, 0, MAX_SEQ},
        {REPORT(skipped), UNIT_COUNT, 0, MAX_SEQ},
        {REPORT(refused), UNIT_COUNT, 0, MAX_SEQ},
        {0},
    };
    static const struct field position_field[] = {{"position", 0, UNIT_JSON}, {0}};
    static const struct field node_field[] = {{"node", 0, UNIT_NAME}, {0}};
    struct relay_report report = {
        .published_seq = UNKNOWN, .behind = UNKNOWN, .skipped = UNKNOWN, .refused = UNKNOWN};
    const char *node = NULL;
    json_t *position = NULL;

    if (request->background)
        return 0;

    int r = FIELDS_DECODE(request->params, &request->error, {fields, &report},
                          {position_field, &position}, {node_field, &node});
    if (r < 0)
        return r;

    struct reporting *reporting = xcalloc(1, sizeof *reporting);
    *reporting = (struct reporting){{store_report, adopt_report, reporting_done},
                                    report,
                                    .unpublished_at = UNKNOWN,
                                    .node = node ? xstrdup(node) : NULL};
    if (position && (r = encode_position(position, &reporting->position, &request->error)) < 0) {
        reporting_done(&reporting->background);
        free(reporting);
        return r;
    }
    service_give_turn(request->service, &reporting->background);
    return request_await(request, &reporting->background);
}
