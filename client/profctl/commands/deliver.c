/* profctl deliver: send the runs that `profctl run` had to spool. */
#include "client/profctl/commands/commands.h"
#include "client/profctl/home/hand-over.h"
#include "client/support/output.h"
#include "common/base/alloc.h"

static const struct field own_options[] = {{"spool", 0, UNIT_TEXT}, {0}};

static int hand_over(struct invocation *invocation, struct delivery_tally *delivery) {
    CLEANUP(home_done) struct home usual = {0};

    if (invocation->names_socket || invocation->home.root)
        return 0;

    home_locate_default(&usual);
    return usual.root && hand_over_is_due(&usual)
               ? hand_over_history(&usual, &invocation->channel, delivery, &invocation->error)
               : 0;
}

static int run(struct invocation *invocation) {
    CLEANUP(pending_done) struct pending pending = command_pending(invocation);
    struct delivery_tally delivery = {0};

    int r = command_connect(invocation);
    if (r < 0 || (r = hand_over(invocation, &delivery)) < 0 ||
        (r = pending_deliver(&pending, &invocation->channel, &delivery, &invocation->error)) < 0)
        return r;

    json_auto_t *result = must(json_pack("{sIsI}", "delivered", (json_int_t)delivery.delivered,
                                         "refused", (json_int_t)delivery.refused));
    if (invocation->json)
        say_json(result);
    else
        say("Delivered %zu run%s.", delivery.delivered, delivery.delivered == 1 ? "" : "s");
    return delivery.refused > 0 ? COMMAND_HAS_COMPLAINED : 0;
}

const struct command command_deliver = {
    "deliver",
    "",
    "Send the runs that 'run' had to spool",
    "  --spool DIR           where they are ($PROFD_SPOOL, else where 'run' puts them)\n"
    "\n"
    "It sends your own runs that were meant for this socket. So does every 'profctl run'.\n"
    "It also gives the site's daemon the runs of a home history that you had before it.\n",
    .options = {own_options},
    .run = run,
    .sends_files = true,
    .delivers = true,
};
