/* profctl power meter: tell the daemon what this node draws at each load. */
#include <stdio.h>

#include "client/profctl/cli/host.h"
#include "client/profctl/commands/commands.h"
#include "client/profctl/meter/reading-filter.h"
#include "client/profctl/meter/sampler.h"
#include "client/profctl/meter/stop.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/base/alloc.h"
#include "common/base/system.h"

#define DEFAULT_INTERVAL_S 60
#define DEFAULT_COMMAND_TIMEOUT_S 10
/* Enough steps to see the load change, and none so long that a counter could go round. */
#define FEWEST_STEPS 6
#define LONGEST_STEP_S 10
/* A person who waits for a reading is told why, after the time that this many would take. */
#define PATIENCE_READINGS 3

/* The daemon takes a rejected figure for a lasting change once it has been repeated. */
#define PROMPT_REPEATS 3

struct settings {
    const char *node, *source, *sensor, *command, *root;
    double interval_s, command_timeout_s, count;
    bool once;
};

#define SETTING(name) offsetof(struct settings, name)
static const struct field own_options[] = {
    {"source", SETTING(source), UNIT_WORD},
    {"sensor", SETTING(sensor), UNIT_TEXT},
    {"command", SETTING(command), UNIT_TEXT},
    {"command_timeout", SETTING(command_timeout_s), UNIT_SECONDS, 0.001, 60},
    {"interval", SETTING(interval_s), UNIT_SECONDS, 0.001, 86400},
    {"count", SETTING(count), UNIT_COUNT, 1, 1e9},
    {"once", SETTING(once), UNIT_FLAG},
    {"root", SETTING(root), UNIT_TEXT},
    {0},
};
static const struct field node_operand[] = {{"node", SETTING(node), UNIT_NAME}, {0}};

struct meter {
    struct invocation *invocation;
    struct settings settings;
    struct sampler sampler;
    struct plateau plateau;
    struct reading_filter free_filter, capped_filter;
    double n_sent;
    unsigned n_rejected; /* in a row */
    size_t steps_since_reading;
    bool sensor_is_failing, daemon_is_failing;
};

static void meter_done(struct meter *meter) {
    sampler_done(&meter->sampler);
}

static bool runs_for_ever(const struct meter *meter) {
    return isinf(meter->settings.count);
}

static struct reading_filter *filter_for(struct meter *meter, struct power_step reading) {
    return known(reading.mhz) ? &meter->capped_filter : &meter->free_filter;
}

static int decode_settings(struct invocation *invocation, struct settings *settings) {
    struct error *error = &invocation->error;

    if (host_name_node(invocation, "node") < 0 ||
        FIELDS_DECODE(invocation->options, error, {own_options, settings},
                      {node_operand, settings}) < 0)
        return COMMAND_MISUSED;
    if (!!settings->source + !!settings->sensor + !!settings->command > 1)
        return error_set(error, COMMAND_MISUSED, "give one of --source, --sensor and --command");
    if (settings->once)
        settings->count = 1;
    return 0;
}

/* The whole node's power is the better figure, so RAPL comes second. */
static int find_any_sensor(const char *root, struct sensor **ret, struct error *error) {
    int r = sensor_find_hwmon(root, ret, error);
    if (r == 0)
        return 0;
    if (r != -ENODEV)
        complain("%s; trying RAPL", error->message);

    r = sensor_find_rapl(root, ret, error);
    if (r == -ENODEV)
        return error_set(error, r,
                         "no power sensor: neither a usable ACPI power meter nor RAPL is in %s/sys;"
                         " try --command 'ipmitool dcmi power reading'",
                         root);
    return r;
}

static int open_sensor(const struct settings *settings, struct sensor **ret, struct error *error) {
    static const char *const sources[] = {"hwmon", "rapl"};

    if (settings->command)
        return sensor_open_program(settings->command, settings->command_timeout_s, ret, error) < 0
                   ? COMMAND_MISUSED
                   : 0;
    if (settings->sensor)
        return sensor_open_hwmon(settings->sensor, ret, error);
    if (!settings->source)
        return find_any_sensor(settings->root, ret, error);

    int source = field_choose("--source", settings->source, sources, ELEMENTS(sources), error);
    if (source < 0)
        return COMMAND_MISUSED;
    return (source == 0 ? sensor_find_hwmon : sensor_find_rapl)(settings->root, ret, error);
}

static int send_reading(struct meter *meter, struct power_step reading) {
    struct invocation *invocation = meter->invocation;
    json_auto_t *result = NULL;
    json_auto_t *params = must(json_pack(
        "{sssfsfss}", "node", meter->settings.node, "load", round(reading.load * 1e4) / 1e4,
        "power_w", round(reading.power_w * 100) / 100, "scope", meter->sampler.sensor->scope));

    if (known(reading.mhz))
        json_put_figure(params, "mhz", reading.mhz);

    /* Readings are hours apart, and a kept connection would not outlive a daemon's restart. */
    int r = command_call(invocation, "power.observe", params, &result);
    channel_close(&invocation->channel);
    if (r < 0)
        return r;

    meter->n_sent++;
    meter->n_rejected = json_is_true(json_member(result, "accepted")) ? 0 : meter->n_rejected + 1;
    if (meter->n_rejected == 0 || meter->n_rejected > PROMPT_REPEATS)
        reading_filter_note_sent(filter_for(meter, reading), meter->sampler.now_s, reading.load,
                                 reading.power_w);
    json_object_update(params, result);
    if (invocation->json)
        say_json(params);
    else
        say("%s at %s load%s%s%s", format_figure(UNIT_WATTS, reading.power_w).text,
            format_figure(UNIT_SHARE, reading.load).text,
            known(reading.mhz) ? " and a cap of " : "",
            known(reading.mhz) ? format_figure(UNIT_MHZ, reading.mhz).text : "",
            json_is_true(json_member(result, "accepted")) ? "" : ": too far off the curve to use");
    return 0;
}

/* A service outlasts a failure, and mentions it once. A counted run ends with it. */
static int outlast(struct meter *meter, int result, bool *is_failing) {
    if (result < 0 && !runs_for_ever(meter))
        return result;
    if (result < 0 && !*is_failing)
        complain("%s; will keep trying", meter->invocation->error.message);
    *is_failing = result < 0;
    return 0;
}

static int take_step(struct meter *meter) {
    struct power_step step = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}, reading;

    int r = sampler_step(&meter->sampler, &step, &meter->invocation->error);
    if (stop_is_requested())
        return 0;
    if ((r = outlast(meter, r, &meter->sensor_is_failing)) < 0)
        return r;

    if (!plateau_add(&meter->plateau, step, &reading)) {
        if (++meter->steps_since_reading == PATIENCE_READINGS * meter->plateau.steps_per_reading &&
            !runs_for_ever(meter))
            complain("waiting for the load to hold steady");
        return 0;
    }

    meter->steps_since_reading = 0;
    if (runs_for_ever(meter) &&
        !reading_filter_wants(filter_for(meter, reading), meter->sampler.now_s, reading.load,
                              reading.power_w))
        return 0;

    r = send_reading(meter, reading);
    bool may_pass = r == 0 || r == -ENOTCONN || r == -EIO;
    return may_pass ? outlast(meter, r, &meter->daemon_is_failing) : r;
}

static int measure(struct meter *meter) {
    const struct sensor *sensor = meter->sampler.sensor;
    double n_steps = fmax(FEWEST_STEPS, ceil(meter->settings.interval_s / LONGEST_STEP_S));
    struct power_step baseline;

    /* A sensor that never worked is a mistake to report, and not a failure to outlast. */
    int r = sampler_step(&meter->sampler, &baseline, &meter->invocation->error);
    if (r == 0 && !meter->invocation->json)
        say("Measuring the %s power of %s with %s.", sensor->scope, meter->settings.node,
            sensor->description);

    meter->plateau = (struct plateau){(size_t)n_steps, sensor->lag_s};
    while (r == 0 && meter->n_sent < meter->settings.count && !stop_is_requested()) {
        double due_s = system_uptime_s() + meter->settings.interval_s / n_steps;

        while (stop_sleep_until(due_s))
            continue;
        if (!stop_is_requested())
            r = take_step(meter);
    }
    return stop_is_requested() ? 0 : r;
}

static int run(struct invocation *invocation) {
    CLEANUP(meter_done)
    struct meter meter = {
        invocation,
        {.root = "",
         .interval_s = DEFAULT_INTERVAL_S,
         .command_timeout_s = DEFAULT_COMMAND_TIMEOUT_S,
         .count = INFINITY},
    };

    stop_block_signals();
    setlinebuf(stdout);

    int r = decode_settings(invocation, &meter.settings);
    if (r < 0)
        return r;

    meter.sampler.root = meter.settings.root;
    r = open_sensor(&meter.settings, &meter.sampler.sensor, &invocation->error);
    if (r == 0)
        r = measure(&meter);

    /* A sensor without a figure fails with this errno, which would pass for "no prediction". */
    return r == -ENODATA ? -EIO : r;
}

const struct command command_power_meter = {
    "power meter",
    "[NODE]",
    "Measure this machine's power and teach its curve",
    "  --source hwmon|rapl   an ACPI power meter or the CPUs' counters (the first that works)\n"
    "  --sensor FILE         a hwmon file with the whole node's microwatts\n"
    "  --command 'PROGRAM'   prints the whole node's watts, as 'ipmitool dcmi power reading' does\n"
    "  --command-timeout T   (10s)\n"
    "  --interval T          a reading is the mean over this long at a steady load (1m)\n"
    "  --count N, --once     send this many readings and end\n"
    "  --root DIR            read DIR/proc and DIR/sys\n"
    "\n"
    "NODE is by default $SLURMD_NODENAME or the short host name. Without a count it runs until it\n"
    "is stopped, and sends only readings that add something. RAPL teaches a curve of its own,\n"
    "since it leaves out fans, disks and supplies.\n",
    .max_operands = 1,
    .options = {own_options},
    .run = run,
};
