/* A simulation's result, for people. */
#include <stdio.h>

#include "client/profctl/cli/table.h"
#include "client/profctl/simulate/playback.h"
#include "client/profctl/simulate/simulation.h"
#include "client/support/human/format.h"
#include "client/support/output.h"

#define USERS_AT_EACH_END 5
/* A replay whose mean wait is further than this from the log's lacks some rule of the site. */
#define FAITHFUL_RATIO 2
#define FAITHFUL_WITHIN_S 60

static struct shown seconds(const json_t *object, const char *key) {
    return format_figure(UNIT_SECONDS, json_figure(object, key));
}

static struct shown jobs(const json_t *object, const char *key) {
    return format_count(json_figure(object, key), "job");
}

static struct shown change(double after, double before) {
    struct shown shown = {"-"};

    if (before > 0 && known(after))
        snprintf(shown.text, sizeof shown.text, "%+ld%%", lround(100 * (after / before - 1)));
    return shown;
}

static struct shown change_of(const json_t *after, const json_t *before, const char *key) {
    return change(json_figure(after, key), json_figure(before, key));
}

static const json_t *figures_of(const json_t *result, enum policy policy) {
    return json_member(json_member(result, "policies"), policy_names[policy]);
}

bool simulation_is_rough(const json_t *result) {
    double real_s = json_figure(json_member(result, "logged"), "mean_wait_s");
    double own_s = json_figure(figures_of(result, POLICY_FIRST_COME), "mean_wait_s");

    return fmax(real_s, own_s) > FAITHFUL_RATIO * fmin(real_s, own_s) + FAITHFUL_WITHIN_S;
}

static void show_machine(const json_t *result) {
    const json_t *machine = json_member(result, "machine");
    CLEANUP(buffer_done) struct buffer text = {0};

    buffer_printf(&text, "%s", format_count(json_figure(machine, "cores"), "core").text);
    if (json_member(machine, "memory_bytes"))
        buffer_printf(&text, ", %s",
                      format_figure(UNIT_BYTES, json_figure(machine, "memory_bytes")).text);
    if (json_member(machine, "gpus"))
        buffer_printf(&text, ", %s", format_count(json_figure(machine, "gpus"), "GPU").text);
    if (json_figure(machine, "partitions") > 0)
        buffer_printf(&text, ", %s",
                      format_count(json_figure(machine, "partitions"), "partition").text);
    if (json_member(result, "load"))
        buffer_printf(&text, ", at %s load",
                      format_figure(UNIT_SHARE, json_figure(result, "load")).text);
    say("Replayed %s of %s on %s.", jobs(result, "jobs").text, seconds(result, "span_s").text,
        buffer_string(&text));

    text.length = 0;
    if (json_figure(result, "fair_share_s") > 0)
        buffer_printf(&text, ", fair share worth %s", seconds(result, "fair_share_s").text);
    say("Scheduler %s, head start %s%s.", json_word(result, "scheduler"),
        seconds(result, "head_start_s").text, buffer_string(&text));
}

static void show_omissions(const json_t *result) {
    const json_t *left_out = json_member(result, "left_out");

    if (json_figure(left_out, "untimed") > 0)
        say("Left out %s with no times.", jobs(left_out, "untimed").text);
    if (json_figure(left_out, "too_wide") > 0)
        say("Left out %s with more cores than the machine or the partition has.",
            jobs(left_out, "too_wide").text);
    if (json_figure(left_out, "no_request") > 0)
        say("Left out %s with no time request; --default-time gives such jobs one.",
            jobs(left_out, "no_request").text);
    if (json_figure(result, "given_default_time") > 0)
        say("Gave %s with no time request a limit of %s.", jobs(result, "given_default_time").text,
            seconds(result, "default_time_s").text);
    if (json_figure(result, "unknown_partition") > 0)
        say("Let %s of no known partition run anywhere.", jobs(result, "unknown_partition").text);
}

static void add_policy(struct table *table, const char *name, const json_t *figures,
                       const json_t *plain) {
    static const char *const waits[] = {"p99_wait_s", "max_wait_s", "wide_wait_s"};

    table_add(table, "%s", name);
    table_add(table, "%.1f", json_figure(figures, "slowdown"));
    table_add(table, "%s", plain ? change_of(figures, plain, "slowdown").text : "");
    table_add(table, "%s", seconds(figures, "mean_wait_s").text);
    table_add(table, "%s", plain ? change_of(figures, plain, "mean_wait_s").text : "");
    for (size_t i = 0; i < ELEMENTS(waits); i++)
        table_add(table, "%s", seconds(figures, waits[i]).text);
}

static void show_policies(const json_t *result) {
    static const struct column columns[] = {
        {"POLICY", NULL, UNIT_TEXT},     {"SLOWDOWN", NULL, UNIT_NUMBER},
        {"", NULL, UNIT_NUMBER},         {"MEAN WAIT", NULL, UNIT_SECONDS},
        {"", NULL, UNIT_NUMBER},         {"99% WITHIN", NULL, UNIT_SECONDS},
        {"LONGEST", NULL, UNIT_SECONDS}, {"WIDE JOBS", NULL, UNIT_SECONDS},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    const json_t *logged = json_member(result, "logged");
    const json_t *plain = figures_of(result, POLICY_FIRST_COME);

    if (json_figure(logged, "jobs") > 0)
        add_policy(&table, "(in the log)", logged, NULL);
    for (enum policy policy = 0; policy < N_POLICIES; policy++)
        add_policy(&table, policy_names[policy], figures_of(result, policy),
                   policy == POLICY_FIRST_COME ? NULL : plain);
    say_blank_line();
    table_print(&table);
    say_blank_line();
    say("by_request needs no prediction, and by_truth knows each job's length. Slowdown is wait");
    say("plus run time, over run time. Wide jobs take a quarter of the cores or more.");

    double real_s = json_figure(logged, "mean_wait_s"), own_s = json_figure(plain, "mean_wait_s");
    if (!known(real_s))
        say("The log has no waits to hold the replay against.");
    else if (simulation_is_rough(result)) {
        say("The log's waits are far from first_come's, so read the changes as a rough guide.");
        say(real_s > own_s
                ? "The replay knows of no limits per user, dependencies, downtime or missing jobs."
                : "The machine may be larger than this, or the site may favour some jobs already.");
    }
}

static void add_group(struct table *table, const json_t *group) {
    const json_t *waits = json_member(group, "mean_wait_s");

    table_add(table, "%s", json_word(group, "name"));
    table_add(table, "%.0f", json_figure(group, "jobs"));
    for (enum policy policy = 0; policy <= POLICY_PROFD; policy++)
        table_add(table, "%s", seconds(waits, policy_names[policy]).text);
    table_add(table, "%s",
              change(json_figure(waits, "profd"), json_figure(waits, "first_come")).text);
}

/* Of a long list, only the two ends. */
static void show_groups(const char *heading, const json_t *groups) {
    const struct column columns[] = {
        {heading, NULL, UNIT_TEXT},         {"JOBS", NULL, UNIT_COUNT},
        {"FIRST_COME", NULL, UNIT_SECONDS}, {"BY_REQUEST", NULL, UNIT_SECONDS},
        {"PROFD", NULL, UNIT_SECONDS},      {"CHANGE", NULL, UNIT_NUMBER},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    size_t count = json_array_size(groups);

    for (size_t i = 0; i < count; i++)
        if (i < USERS_AT_EACH_END || i + USERS_AT_EACH_END >= count)
            add_group(&table, json_array_get(groups, i));
    say_blank_line();
    table_print(&table);
}

static void show_who_gains(const json_t *result) {
    const json_t *users = json_member(result, "by_user"), *user;
    size_t n_gain = 0, n_lose = 0, i;

    json_array_foreach (users, i, user) {
        const json_t *waits = json_member(user, "mean_wait_s");

        n_gain += json_figure(waits, "profd") < json_figure(waits, "first_come");
        n_lose += json_figure(waits, "profd") > json_figure(waits, "first_come");
    }

    say_blank_line();
    say("Mean waits by run time, by share of the machine, and of the users who gain and lose "
        "most:");
    show_groups("LENGTH", json_member(result, "by_length"));
    show_groups("WIDTH", json_member(result, "by_width"));
    show_groups("USER", users);
    say_blank_line();
    say("Of %s, profd shortens the mean wait of %zu and lengthens that of %zu.",
        format_count((double)json_array_size(users), "user").text, n_gain, n_lose);
}

static void show_start_times(const json_t *result) {
    static const struct column columns[] = {
        {"POLICY", NULL, UNIT_TEXT},        {"JOBS", NULL, UNIT_COUNT},
        {"FORECAST", NULL, UNIT_TEXT},      {"MEDIAN ERROR", NULL, UNIT_SECONDS},
        {"MEAN ERROR", NULL, UNIT_SECONDS}, {"IN RANGE", NULL, UNIT_SHARE},
    };
    static const char *const methods[][2] = {{"predicted", "profctl slurm eta"},
                                             {"requested", "from the requests"}};
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    const char *policy;
    json_t *judged;

    json_object_foreach (json_member(result, "start_times"), policy, judged)
        for (size_t i = 0; i < ELEMENTS(methods) && json_figure(judged, "jobs") > 0; i++) {
            const json_t *errors = json_member(judged, methods[i][0]);

            table_add(&table, "%s", policy);
            table_add(&table, "%.0f", json_figure(judged, "jobs"));
            table_add(&table, "%s", methods[i][1]);
            table_add(&table, "%s", seconds(errors, "median_error_s").text);
            table_add(&table, "%s", seconds(errors, "mean_error_s").text);
            table_add_figure(&table, UNIT_SHARE, json_figure(errors, "within_range"));
        }
    if (table.cells.length == 0)
        return;

    say_blank_line();
    say("Start times of jobs that had to wait, as forecast at submission. squeue --start plans");
    say("from the requests.");
    say_blank_line();
    table_print(&table);
}

static void show_recommendation(const json_t *result) {
    const json_t *advice = json_member(result, "recommendation");
    const json_t *plain = figures_of(result, POLICY_FIRST_COME);
    double length_s = json_figure(advice, "head_start_s");

    say_blank_line();
    if (known(length_s)) {
        bool is_hours = fmod(length_s, 3600) == 0;

        say("Recommended: act = yes and head_start = %.0f%s in /etc/profd/slurm.conf.",
            is_hours ? length_s / 3600 : length_s, is_hours ? "h" : "s");
        say("That changes the mean wait by %s and the slowdown by %s.",
            change_of(advice, plain, "mean_wait_s").text,
            change_of(advice, plain, "slowdown").text);
    } else if (strcmp(json_word(advice, "verdict"), "harm") == 0) {
        say("No head start is recommended: this site would gain nothing without lengthening the");
        say("longest waits, or those of wide jobs, by over a tenth.");
    } else
        say("This site would gain nothing from a head start.");
}

void simulation_show(const json_t *result) {
    show_machine(result);
    show_omissions(result);
    show_policies(result);
    if (json_figure(figures_of(result, POLICY_FIRST_COME), "max_wait_s") > 0)
        show_who_gains(result);
    show_start_times(result);
    show_recommendation(result);
}
