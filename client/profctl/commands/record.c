/* profctl record: for programs that have to leave runs safely, wherever they are. */
#include <unistd.h>

#include "client/profctl/commands/commands.h"
#include "client/profctl/import/source.h"
#include "client/support/output.h"
#include "common/base/alloc.h"

static const struct field own_options[] = {{"spool", 0, UNIT_TEXT}, {0}};

struct recording {
    struct invocation *invocation;
    struct pending pending;
    bool daemon_is_away;
    json_int_t recorded, spooled;
};

static void recording_done(struct recording *recording) {
    pending_done(&recording->pending);
}

static int record_line(struct recording *recording, const struct line *line, struct error *error) {
    json_auto_t *run = NULL, *result = NULL;

    int r = line_check(line, error);
    if (r < 0 || (r = json_parse(line->text, line->length, &run, error)) < 0 ||
        (r = pending_complete(run, error)) < 0)
        return r;

    r = recording->daemon_is_away ? -ENOTCONN
                                  : command_call(recording->invocation, "job.end", run, &result);
    recording->daemon_is_away = r == -ENOTCONN;
    if (r == 0) {
        recording->recorded++;
        return 0;
    }

    if (r != -ENOTCONN)
        complain("line %zu is spooled, since profd refused it: %s", line->number, error->message);
    if ((r = pending_add(&recording->pending, run, error)) == 0)
        recording->spooled++;
    return r;
}

static int run(struct invocation *invocation) {
    CLEANUP(recording_done) struct recording recording = {invocation, command_pending(invocation)};
    CLEANUP(source_done) struct source source = {STDIN_FILENO};
    int r = 0;

    for (const struct line *line; (line = source_peek(&source, 0)); source_skip(&source, 1))
        if (!line_is_blank(line) && record_line(&recording, line, &invocation->error) < 0) {
            complain("line %zu: %s", line->number, invocation->error.message);
            r = COMMAND_HAS_COMPLAINED;
        }
    if (source.failure)
        return error_set(&invocation->error, -EINVAL, "cannot read: %s", source.failure);

    json_auto_t *result =
        must(json_pack("{sIsI}", "recorded", recording.recorded, "spooled", recording.spooled));
    if (invocation->json)
        say_json(result);
    return r;
}

const struct command command_record = {
    "record",
    "",
    "Record or spool runs, given as JSON Lines",
    "  --spool DIR           where a run waits if profd does not take it ($PROFD_SPOOL)\n"
    "  --timeout T           the longest wait for profd (0.5s)\n"
    "\n"
    "Each line of standard input has the parameters of the method 'observe'. Like 'run', it needs\n"
    "no daemon and starts none.\n",
    .options = {own_options},
    .run = run,
    .can_spool = true,
};
