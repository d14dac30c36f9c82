/* profctl status: is it up, and what does it hold? */
#include "client/profctl/commands/commands.h"
#include "client/support/human/format.h"
#include "client/support/output.h"

static struct shown count(const json_t *status, const char *key, const char *noun) {
    return format_count(json_figure(status, key), noun);
}

static struct shown seconds(const json_t *relay, const char *key) {
    return format_figure(UNIT_SECONDS, json_figure(relay, key));
}

static void show_relay(const json_t *relay) {
    if (!json_member(relay, "silent_s")) {
        say("Its relay has not reported since profd started.");
        return;
    }

    say("Its relay %s %s, as of %s ago.",
        json_is_true(json_member(relay, "publish_only")) ? "only publishes, and is" : "is",
        json_is_true(json_member(relay, "connected")) ? "connected" : "not connected",
        seconds(relay, "silent_s").text);
    if (json_member(relay, "behind"))
        say("The lag is %s, with %s to publish and %s to apply.", seconds(relay, "lag_s").text,
            count(relay, "unpublished", "event").text, count(relay, "behind", "message").text);
    else
        say("The lag is %s, with %s to publish.", seconds(relay, "lag_s").text,
            count(relay, "unpublished", "event").text);
    if (json_figure(relay, "missing") > 0)
        say("The log lacks %s that later ones have overtaken.",
            count(relay, "missing", "event").text);
    if (json_figure(relay, "skipped") > 0)
        say("The relay has skipped %s.", count(relay, "skipped", "bad message").text);
    if (json_figure(relay, "refused") > 0)
        say("It has refused %s of publish-only nodes.", count(relay, "refused", "event").text);
}

static void show_memory(const json_t *memory) {
    if (json_figure(memory, "tasks_on_disk") > 0)
        say("Its memory is at the ceiling of %.0f MiB (memory_mib), so it keeps the coldest %s on "
            "disk.",
            json_figure(memory, "ceiling_bytes") / MIB,
            count(memory, "tasks_on_disk", "task").text);
    if (json_is_true(json_member(memory, "disk_failing")))
        say("It cannot move more tasks to disk, so its memory grows. Its log says why.");
}

static void show(const json_t *status) {
    say("profd %s knows %s of %s, and %s.", json_word(status, "version"),
        count(status, "runs", "run").text, count(status, "tasks", "task").text,
        count(status, "nodes", "node").text);
    say("Its log holds %s, in format %.0f.", count(status, "events", "event").text,
        json_figure(status, "store_format"));
    if (json_member(status, "home"))
        say("It is yours alone, and serves the history in %s.", json_word(status, "home"));
    if (json_member(status, "store_error"))
        say("Its last write failed: %s", json_word(status, "store_error"));
    if (json_is_true(json_member(status, "store_damaged")))
        say("Its store is damaged, and it will not start from that again. Run 'profctl verify'.");
    if (json_member(status, "memory"))
        show_memory(json_member(status, "memory"));
    if (json_member(status, "relay"))
        show_relay(json_member(status, "relay"));
}

static int run(struct invocation *invocation) {
    return command_ask(invocation, "status", NULL, show);
}

const struct command command_status = {"status", "", "Show the daemon's version and counts",
                                       .run = run, .checks_daemon = true};
