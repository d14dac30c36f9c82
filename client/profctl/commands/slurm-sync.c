/* profctl slurm sync: bring the daemon up to date with Slurm's nodes and finished jobs. */
#include "client/profctl/commands/commands.h"
#include "client/profctl/slurm/bookmark.h"
#include "client/profctl/slurm/sync.h"
#include "client/support/human/dates.h"
#include "client/support/human/units.h"
#include "client/support/output.h"
#include "client/support/slurm/site.h"
#include "common/base/alloc.h"
#include "common/base/system.h"

#define DEFAULT_STATE "/var/lib/profd-slurm-sync/bookmark.json"
#define DAY_S 86400.0
#define FIRST_SYNC_S (90 * DAY_S)
/* A long history goes in pieces, to spare Slurm's database and to keep what was reached. */
#define WINDOW_S DAY_S
#define OVERLAP_S 900

struct settings {
    const char *since, *state, *task_template;
    double overlap_s;
    bool nodes;
};

#define SETTING(name) #name, offsetof(struct settings, name)
static const struct field own_options[] = {
    {SETTING(since), UNIT_TEXT},
    {SETTING(state), UNIT_TEXT},
    {"template", offsetof(struct settings, task_template), UNIT_TEXT},
    {"overlap", offsetof(struct settings, overlap_s), UNIT_SECONDS, 0, FIRST_SYNC_S},
    {SETTING(nodes), UNIT_FLAG},
    {0},
};

struct sync {
    struct invocation *invocation;
    struct settings settings;
    struct import_settings import;
    struct delivery_counts counts;
    double now, since;
    json_t *node_cpus;
};

static void sync_done(struct sync *sync) {
    json_decref(sync->node_cpus);
}

static int parse_since(struct sync *sync) {
    const char *text = sync->settings.since;
    struct spelling spelling = {.settled = SPELT_DECIMAL_POINT | SPELT_LOCAL_TIME};
    double ago_s;

    sync->since = UNKNOWN;
    if (!text || dates_parse(text, &spelling, &sync->since) == 0)
        return 0;
    if (units_parse(UNIT_SECONDS, text, &spelling, &ago_s) < 0 || ago_s < 0)
        return error_set(&sync->invocation->error, -EINVAL,
                         "--since takes a date or a duration such as 30d, got \"%.60s\"", text);
    sync->since = sync->now - ago_s;
    return 0;
}

static int send_nodes(struct sync *sync) {
    CLEANUP(delivery_done)
    struct delivery delivery = {&sync->invocation->channel, &sync->import, &sync->counts};

    int r = sync_nodes(&delivery, &sync->invocation->error);
    sync->node_cpus = json_incref(delivery.node_cpus);
    return r;
}

/* The bookmark is the latest end that Slurm's database has shown, not the clock: after an outage
 * the controller hands over old records in order, and they are still to come. */
static int send_jobs(struct sync *sync, struct bookmark *bookmark) {
    struct invocation *invocation = sync->invocation;
    double reached = clamp(bookmark->reached, 0, sync->now);
    double resume = reached - sync->settings.overlap_s;
    double from = floor(known_or(sync->since, known_or(resume, sync->now - FIRST_SYNC_S)));
    /* A later --since must not make the next sync pass over the time between. */
    bool leaves_gap = from > reached;
    struct window window = {
        .until = from,
        .sent = bookmark->sent,
        .sends_again = known(sync->since),
        .node_cpus = sync->node_cpus,
        .first_gpu_start = bookmark->first_gpu_start,
    };
    double span_s = WINDOW_S;

    bookmark->reached = known_or(reached, from);
    while (window.until <= sync->now) {
        window.from = window.until;
        window.until = fmin(window.from + span_s, sync->now + 1);
        window.latest_end = UNKNOWN;

        int r = sync_jobs(&invocation->channel, &sync->import, &sync->counts, &window,
                          &invocation->error);
        if (r < 0)
            return r;
        /* Idle weeks take a few questions, not one for each day. */
        span_s = known(window.latest_end) ? WINDOW_S : 2 * span_s;
        bookmark->first_gpu_start = window.first_gpu_start;
        if (!leaves_gap)
            bookmark->reached = fmax(bookmark->reached, window.latest_end);
        if ((r = bookmark_save(bookmark, sync->settings.overlap_s, invocation)) < 0)
            return r;
    }
    return 0;
}

static int run(struct invocation *invocation) {
    CLEANUP(sync_done)
    struct sync sync = {
        invocation,
        {.state = DEFAULT_STATE, .overlap_s = OVERLAP_S, .nodes = true},
        .now = floor(system_time()),
    };
    CLEANUP(freep) char *pattern = NULL;
    json_auto_t *status = NULL;

    if (FIELDS_DECODE(invocation->options, &invocation->error, {own_options, &sync.settings}) < 0 ||
        parse_since(&sync) < 0)
        return COMMAND_MISUSED;

    int r = site_template(sync.settings.task_template, &pattern, &invocation->error);
    if (r < 0)
        return sync.settings.task_template ? COMMAND_MISUSED : r;
    if ((r = command_call(invocation, "status", NULL, &status)) < 0)
        return r;
    sync.import.task_template = pattern;

    /* The database can still give its jobs while the controller is down. */
    int nodes_result = sync.settings.nodes ? send_nodes(&sync) : 0;
    if (nodes_result == -ENOTCONN || nodes_result == -EPERM)
        return nodes_result;
    if (nodes_result < 0)
        complain("%s, so the nodes stay as they were", invocation->error.message);

    CLEANUP(bookmark_done)
    struct bookmark bookmark = {sync.settings.state, json_word(status, "store_origin")};
    if ((r = bookmark_load(&bookmark, invocation)) == 0)
        r = send_jobs(&sync, &bookmark);
    delivery_show(&sync.counts, invocation->json);
    return r == 0 && (nodes_result < 0 || sync.counts.rejected > 0) ? COMMAND_HAS_COMPLAINED : r;
}

const struct command command_slurm_sync = {
    "slurm sync",
    "",
    "Load Slurm's nodes, and the jobs that have ended",
    "  --since WHEN            a date, or how long ago (where the last sync stopped, else 90d)\n"
    "  --overlap T             how far to go back behind the last sync, for late records (15m)\n"
    "  --state FILE            (" DEFAULT_STATE ")\n"
    "  --no-nodes              leave the nodes alone\n" TEMPLATE_HELP "\n"
    "Runs scontrol and sacct. No job is recorded twice, so it is safe to run at any time.\n",
    .options = {own_options},
    .run = run,
    .sends_files = true,
};
