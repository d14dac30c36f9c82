/* profctl socket and home stop: for programs that talk to the daemon themselves, and tidying up. */
#include "client/profctl/commands/commands.h"
#include "client/profctl/home/private-daemon.h"
#include "client/support/output.h"
#include "common/base/alloc.h"

static int deliver_to_site(struct invocation *invocation) {
    CLEANUP(pending_done) struct pending pending = command_pending(invocation);

    int r = pending_deliver(&pending, &invocation->channel,
                            &(struct delivery_tally){.is_quiet = true}, &invocation->error);
    return r == -ENOTCONN ? r : 0;
}

static int print_socket(struct invocation *invocation) {
    CLEANUP(buffer_done) struct buffer line = {0};
    struct writer writer = {&line};

    int r = command_connect(invocation);
    if (r < 0 || (!invocation->home.root && (r = deliver_to_site(invocation)) < 0))
        return r;

    writer_begin_object(&writer, NULL);
    writer_string(&writer, "socket", invocation->socket);
    writer_string(&writer, "home", invocation->home.root);
    writer_end_object(&writer);
    puts(invocation->json ? buffer_string(&line) : invocation->socket);
    return 0;
}

const struct command command_socket = {
    "socket",
    "",
    "Print the socket of the daemon to use",
    "It first delivers your spooled runs. For a home history, it starts this host's daemon if "
    "need\n"
    "be, and brings it up to date. That daemon leaves after five minutes without a client.\n",
    .run = print_socket,
    .sends_files = true,
};

static int stop(struct invocation *invocation) {
    struct home *home = &invocation->home;
    int r = 0;

    if (!home->root)
        home_locate_default(home);
    if (home->root && home_exists(home) && (r = home_prepare(home, &invocation->error)) == 0)
        r = private_daemon_stop(home, invocation->timeout_s, &invocation->error);
    if (r < 0)
        return r;

    json_auto_t *result = must(json_pack("{sb}", "stopped", r > 0));
    if (invocation->json)
        say_json(result);
    else
        say("%s", r > 0 ? "Stopped your daemon on this host." : "You have no daemon on this host.");
    return 0;
}

const struct command command_home_stop = {
    "home stop",
    "",
    "Stop your own daemon on this host",
    "It also deletes this host's cache. The history stays, and the next command reads it again.\n",
    .run = stop,
};
