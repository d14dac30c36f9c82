/* profctl verify: check a store or a backup, and salvage its sound events. */
#include "client/profctl/commands/commands.h"
#include "client/profctl/verify/orphans.h"
#include "client/profctl/verify/salvage.h"
#include "client/support/human/format.h"
#include "client/support/output.h"

static const struct field options[] = {{"salvage", 0, UNIT_TEXT}, {0}};

struct check {
    struct verification verification;
    bool prints; /* each finding at once, instead of listing the first */
    struct damage_list listed;
    struct gaps gaps;
    struct salvage salvage;
};

static void check_done(struct check *check) {
    damage_list_done(&check->listed);
    gaps_done(&check->gaps);
    salvage_done(&check->salvage);
}

static void note_damage(void *context, const struct damage *damage) {
    struct check *check = context;

    gaps_note(&check->gaps, damage);
    if (check->prints)
        say("%s", damage->error.message);
    else
        damage_list_add(&check->listed, damage);
}

static int salvage_event(void *context, const struct log_event *event, struct error *error) {
    return salvage_add(&((struct check *)context)->salvage, event, error);
}

static int summarize(const struct check *check, int format, json_t **ret, struct error *error) {
    CLEANUP(buffer_done) struct buffer text = {0};
    struct writer writer = {&text};

    writer_begin_object(&writer, NULL);
    verification_write(&writer, &check->verification, format, &check->listed);
    if (check->salvage.table.db)
        writer_number(&writer, "salvaged_events", (double)check->salvage.table.head.events);
    writer_end_object(&writer);
    return json_parse(text.data, text.length, ret, error);
}

static int check_files(struct invocation *invocation, const char *salvage_path, json_t **ret) {
    CLEANUP(stopped_store_done) struct stopped_store store = STOPPED_STORE_CLOSED;
    CLEANUP(check_done)
    struct check check = {{note_damage, salvage_path ? salvage_event : NULL, &check},
                          !invocation->json};
    struct error *error = &invocation->error;

    int r = stopped_store_open(&store, invocation->operands[0], &check.verification, error);
    if (r == 0 && salvage_path && store.table.format == 0)
        r = error_set(error, -EIO, "no event of %s can be read", store.path.data);
    if (r == 0 && salvage_path)
        r = salvage_begin(&check.salvage, salvage_path, error);
    if (r == 0 && store.table.format > 0)
        r = verify_tables(&store.table, &check.verification, error);
    if (r == 0 && salvage_path)
        r = orphans_visit(&store, &check.gaps, salvage_event, &check, error);
    if (r == 0 && salvage_path)
        r = salvage_finish(&check.salvage, store.table.db, error);
    return r < 0 ? r : summarize(&check, store.table.format, ret, error);
}

static void show_listed(const json_t *result) {
    const json_t *listed = json_member(result, "damage");
    double unlisted = json_figure(result, "findings") - (double)json_array_size(listed);

    for (size_t i = 0; i < json_array_size(listed); i++)
        say("%s", json_word(json_array_get(listed, i), "message"));
    if (unlisted > 0)
        say("and %.0f more", unlisted);
}

static void show_verdict(const json_t *result, const char *salvage_path) {
    struct shown events = format_count(json_figure(result, "sound_events"), "event");
    double format = json_figure(result, "store_format");

    if (json_figure(result, "findings") > 0)
        say("The store is damaged, with %s in place.",
            format_count(json_figure(result, "sound_events"), "sound event").text);
    else if (format < STORE_FORMAT)
        say("The store's %s can be read. Format %.0f has no checksums to show a change.",
            events.text, format);
    else
        say("The store is sound, with %s.", events.text);
    if (salvage_path)
        say("Wrote %s to %s.", format_count(json_figure(result, "salvaged_events"), "event").text,
            salvage_path);
}

static int run(struct invocation *invocation) {
    const char *salvage_path = json_text(invocation->options, "salvage");
    bool asks_daemon = invocation->n_operands == 0;
    json_auto_t *result = NULL;

    if (salvage_path && asks_daemon)
        return error_set(&invocation->error, COMMAND_MISUSED,
                         "--salvage needs the path of a stopped store or a backup");

    int r = asks_daemon ? command_call(invocation, "verify", NULL, &result)
                        : check_files(invocation, salvage_path, &result);
    if (r < 0)
        return r;

    if (invocation->json)
        say_json(result);
    else {
        if (asks_daemon)
            show_listed(result);
        show_verdict(result, salvage_path);
    }
    return json_figure(result, "findings") > 0 && !salvage_path ? COMMAND_HAS_COMPLAINED : 0;
}

const struct command command_verify = {
    "verify",
    "[FILE|DIR]",
    "Check a store or a backup for damage",
    "Without a path the daemon checks its store, and writes wait meanwhile. DIR is the state\n"
    "directory of a stopped daemon. Nothing that is checked is changed. Damage gives status 1.\n"
    "\n"
    "  --salvage OUT  write the sound events to a new store; the status is 0 if that succeeds\n"
    "\n"
    "To go on from a damaged store, stop profd, salvage, move all files out of its state\n"
    "directory, and copy OUT there as events.db, with the same owner as the directory. An\n"
    "export, Slurm's accounting or other replicas then bring back what was lost.\n",
    .max_operands = 1,
    .options = {options},
    .run = run,
    .takes_long = true,
};
