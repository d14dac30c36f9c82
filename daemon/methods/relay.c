/* What a relay keeps in its daemon and tells it: `relay.get` and `relay.report`. */
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/system.h"
#include "daemon/methods/method.h"
#include "daemon/service/service.h"

#define MAX_POSITION_BYTES 4096
#define PAGE_BYTES ((size_t)1 << 18)

/* Of too many gaps it lists the latest, which are the likeliest to be filled. */
static void write_origin(struct writer *result, const struct origin *origin) {
    const struct ranges *seqs = &origin->seqs;

    writer_begin_object(result, NULL);
    writer_string(result, "origin", origin->entry.name);
    writer_number(result, "seq", (double)origin_latest_seq(origin));
    writer_begin_array(result, "missing");
    for (size_t i = seqs->count - min_size(seqs->count, MAX_SEQ_RANGES); i < seqs->count; i++) {
        struct range gap = {i > 0 ? seqs->items[i - 1].to + 1 : 1, seqs->items[i].from - 1};

        if (gap.to < gap.from)
            continue;
        writer_begin_array(result, NULL);
        writer_number(result, NULL, (double)gap.from);
        writer_number(result, NULL, (double)gap.to);
        writer_end_array(result);
    }
    writer_end_array(result);
    writer_end_object(result);
}

int method_relay_get(struct request *request) {
    const struct service *service = request->service;
    const struct index *origins = &service->log_state.origins;
    struct writer *result = &request->result;
    size_t most_bytes = result->out->length + PAGE_BYTES;
    struct page_asked page;

    int r = request_decode_page(request, &page);
    if (r < 0)
        return r;

    writer_string(result, "origin", store_origin(service->store));
    writer_number(result, "last_seq", (double)service_last_seq(service));
    buffer_printf(result->out, ",\"position\":%s",
                  service->relay.position ? service->relay.position : "null");

    const struct index_entry *entry = index_next(origins, page.after);
    writer_begin_array(result, "origins");
    for (size_t left = (size_t)page.limit; entry && left > 0 && result->out->length < most_bytes;
         left--) {
        write_origin(result, CONTAINER_OF(entry, const struct origin, entry));
        page.after = entry->name;
        entry = index_next(origins, entry->name);
    }
    writer_end_array(result);
    writer_string(result, "next", entry ? page.after : NULL);
    return 0;
}

struct reporting {
    struct background_task background;
    struct relay_report report;
    struct buffer position; /* empty if there is none */
    double unpublished_at;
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
    relay_take_report(relay, &reporting->report, system_time());
    service_hand_over_parts(service);
}

static void reporting_done(struct background_task *background) {
    buffer_done(&((struct reporting *)background)->position);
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
        {0},
    };
    static const struct field position_field[] = {{"position", 0, UNIT_JSON}, {0}};
    struct relay_report report = {.published_seq = UNKNOWN, .behind = UNKNOWN, .skipped = UNKNOWN};
    json_t *position = NULL;

    if (request->background)
        return 0;

    int r = FIELDS_DECODE(request->params, &request->error, {fields, &report},
                          {position_field, &position});
    if (r < 0)
        return r;

    struct reporting *reporting = xcalloc(1, sizeof *reporting);
    *reporting = (struct reporting){
        {store_report, adopt_report, reporting_done}, report, .unpublished_at = UNKNOWN};
    if (position && (r = encode_position(position, &reporting->position, &request->error)) < 0) {
        reporting_done(&reporting->background);
        free(reporting);
        return r;
    }
    service_give_turn(request->service, &reporting->background);
    return request_await(request, &reporting->background);
}
