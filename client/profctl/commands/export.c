/* profctl export: the whole log as JSON Lines. */
#include "client/profctl/archive/output-file.h"
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/wire/export-format.h"

static int write_lines(struct invocation *invocation, struct output_file *file,
                       struct export *export) {
    CLEANUP(buffer_done) struct buffer text = {0};
    json_auto_t *params = must(json_object());
    json_auto_t *edition = NULL;

    export_write_heading(&text);
    do {
        json_auto_t *page = NULL;
        json_t *event;
        size_t i;

        int r =
            command_call_page(invocation, "events", params, &edition,
                              "old events were retired or erased meanwhile; export again", &page);
        if (r < 0)
            return r;

        json_array_foreach (json_member(page, "events"), i, event)
            export_write_event(export, event, &text);
        if ((r = output_file_write(file, &text, &invocation->error)) < 0)
            return r;
        text.length = 0;
    } while (json_member(params, "after"));

    export_write_ending(export, &text);
    return output_file_write(file, &text, &invocation->error);
}

static int run(struct invocation *invocation) {
    const char *path = invocation->n_operands > 0 ? invocation->operands[0] : "-";
    CLEANUP(output_file_done) struct output_file file = {0};
    struct export export = EXPORT_INIT;

    int r = output_file_open(&file, path, &invocation->error);
    if (r == 0)
        r = write_lines(invocation, &file, &export);
    if (r == 0)
        r = output_file_finish(&file, &invocation->error);
    if (r < 0 || file.is_stream)
        return r;

    json_auto_t *result = must(json_pack("{sf}", "events", (double)export.events));
    if (invocation->json)
        say_json(result);
    else
        say("Wrote %s to %s.", format_count((double)export.events, "event").text, path);
    return 0;
}

const struct command command_export = {
    "export",
    "[FILE]",
    "Write the whole history as JSON Lines",
    "Without FILE it goes to standard output. 'profctl import' gives a new daemon the same\n"
    "answers from it.\n",
    .max_operands = 1,
    .run = run,
    .takes_long = true,
};
