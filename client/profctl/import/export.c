/* What `profctl export` wrote: events, which go to the daemon as they are.
 *
 * Each builds on those before it, so unlike a bad row, a bad line ends the file. */
#include "client/profctl/import/import-file.h"
#include "client/support/output.h"
#include "common/wire/export-format.h"

#define EVENTS_IN_FLIGHT 512

struct restoring {
    struct import_file *import;
    struct channel channel; /* its own, since other files' rows may be awaiting replies */
    struct export export;
    size_t in_flight;
};

static void restoring_done(struct restoring *restoring) {
    channel_close(&restoring->channel);
}

bool export_recognise(const struct line *first) {
    json_auto_t *heading = first->text ? json_loads(first->text, 0, NULL) : NULL;

    return strcmp(json_word(heading, "format"), EXPORT_FORMAT) == 0;
}

static void count(struct restoring *restoring, const json_t *result) {
    if (json_is_true(json_member(result, "duplicate")))
        restoring->import->events->known++;
    else
        restoring->import->events->added++;
}

static int await_replies(struct restoring *restoring, size_t most_left, struct error *error) {
    while (restoring->in_flight > most_left) {
        json_auto_t *result = NULL;

        restoring->in_flight--;
        int r = channel_result(&restoring->channel, &result, error);
        if (r < 0) {
            restoring->in_flight = 0;
            return r;
        }
        count(restoring, result);
    }
    return 0;
}

/* Returns 1 at the ending. */
static int take_line(struct restoring *restoring, const struct line *line, struct error *error) {
    json_auto_t *event = NULL;

    int r = line->text ? line_check(line, error)
                       : error_set(error, -E2BIG, "it is longer than any event");
    if (r == 0 && json_parse(line->text, line->length, &event, error) < 0)
        r = error_prefix(error, -EINVAL, "it is damaged or cut short: ");
    if (r == 0)
        r = export_check_line(&restoring->export, event, error);
    if (r != 0)
        return r < 0 ? error_prefix(error, r, "stopped at line %zu: ", line->number) : r;

    json_put(event, "imported", json_true());
    channel_request(&restoring->channel, "events.apply", event);
    restoring->in_flight++;
    return await_replies(restoring, EVENTS_IN_FLIGHT - 1, error);
}

static const struct line *next_line(struct source *source) {
    const struct line *line;

    do
        source_skip(source, 1);
    while ((line = source_peek(source, 0)) && line_is_blank(line));
    return line;
}

static int send_events(struct restoring *restoring, struct error *error) {
    struct source *source = &restoring->import->source;
    const struct line *line;
    int r = 0;

    source->holds_events = true;
    while (r == 0 && (line = next_line(source))) {
        progress_show("events sent", restoring->export.events, source_share_passed(source));
        r = take_line(restoring, line, error);
    }
    if (r == 0)
        return error_set(error, -EINVAL, "it is cut short; the whole export would add the rest");
    if (r > 0 && (line = next_line(source)))
        return error_set(error, -EINVAL, "line %zu follows the export's end", line->number);
    return r < 0 ? r : 0;
}

int read_export(struct import_file *import, struct error *error) {
    CLEANUP(restoring_done) struct restoring restoring = {import, CHANNEL_CLOSED, EXPORT_INIT};
    json_auto_t *heading = json_loads(source_peek(&import->source, 0)->text, 0, NULL);

    if (!import->events)
        return error_set(error, -EINVAL, "it is an export, which only 'profctl import' reads");
    if (!(json_figure(heading, "version") >= FIRST_EXPORT_VERSION &&
          json_figure(heading, "version") <= EXPORT_VERSION))
        return error_set(error, -EINVAL, "it is an export from a newer release; upgrade profd");

    const struct channel *daemon = import->events->daemon;
    int r = channel_open(&restoring.channel, daemon->path, daemon->timeout_s, error);
    if (r == 0)
        r = send_events(&restoring, error);

    int refusal = await_replies(&restoring, 0, error);
    return refusal < 0 ? refusal : r;
}
