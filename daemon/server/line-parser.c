#include "daemon/server/line-parser.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>

#include "common/base/alloc.h"
#include "common/base/limits.h"

/* Counting what a usual request holds would take a fiftieth of its time, so that is reckoned. */
#define SHORT_LINE_BYTES 256
#define SHORT_LINE_COST 16

#define EVENT_METHOD "events.apply"
#define ANNOUNCEMENT_BYTES 256

static_assert(LIMIT_EVENT_BYTES >
                  LIMIT_HOSTLIST * (6 * LIMIT_NAME_BYTES + sizeof "\"\",") + LIMIT_LINE_BYTES,
              "the longest event fits a line, and a page of others with it");

bool line_announces_event(struct span start) {
    return memmem(start.bytes, min_size(start.length, ANNOUNCEMENT_BYTES), EVENT_METHOD,
                  strlen(EVENT_METHOD));
}

int line_parse(struct span text, bool may_be_event, struct parsed_line *ret, struct error *error) {
    struct json_census census = text.length > SHORT_LINE_BYTES
                                    ? json_take_census(text.bytes, text.length)
                                    : (struct json_census){.bytes = SHORT_LINE_COST * text.length};
    int most_values = may_be_event ? LIMIT_EVENT_VALUES : LIMIT_LINE_VALUES;
    json_auto_t *json = NULL;

    if (census.values > (size_t)most_values)
        return error_set(error, -E2BIG, "the line has more than %d values", most_values);
    if (json_parse(text.bytes, text.length, &json, error) < 0)
        return -EBADMSG;
    if (json_array_size(json) > LIMIT_BATCH)
        return error_set(error, -E2BIG, "the batch has more than %d requests", LIMIT_BATCH);
    if (text.length > LIMIT_LINE_BYTES && strcmp(json_word(json, "method"), EVENT_METHOD) != 0)
        return error_set(error, -E2BIG, "the line is longer than %zu bytes", LIMIT_LINE_BYTES);

    *ret = (struct parsed_line){TAKE(json), census.bytes};
    return 0;
}

void parsed_line_done(struct parsed_line *line) {
    json_decref(line->json);
    *line = (struct parsed_line){0};
}

static void parsing_done(struct background_task *background) {
    struct line_parsing *parsing = (struct line_parsing *)background;

    buffer_done(&parsing->text);
    parsed_line_done(&parsing->line);
}

static int parse(struct background_task *background, UNUSED struct store *store) {
    /* One at a time, so that many users cannot take every processor from the loop. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct line_parsing *parsing = (struct line_parsing *)background;
    struct span text = {parsing->text.data, parsing->text.length};

    pthread_mutex_lock(&mutex);
    int r = line_parse(text, false, &parsing->line, &background->error);
    pthread_mutex_unlock(&mutex);
    return r;
}

struct line_parsing *line_parse_in_background(struct span text, struct workers *workers) {
    struct line_parsing *parsing = xcalloc(1, sizeof *parsing);

    parsing->background = (struct background_task){parse, .done = parsing_done};
    buffer_append(&parsing->text, text.bytes, text.length);
    workers_start(workers, &parsing->background);
    return parsing;
}
