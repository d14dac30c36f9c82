/* The page on how much less jobs would have waited. */
#include <stdio.h>

#include "client/profctl/page/bar-chart.h"
#include "client/profctl/page/sections.h"
#include "client/profctl/simulate/playback.h"
#include "common/base/alloc.h"

/* Figures on one history move by this much with any small change. */
#define LEAST_CUT 0.05

static const struct series policies[N_POLICIES] = {
    [POLICY_FIRST_COME] = {"first come, first served", "first-come"},
    [POLICY_BY_REQUEST] = {"by the requests", "requests"},
    [POLICY_PROFD] = {"by profd", "profd"},
    [POLICY_BY_TRUTH] = {"with perfect knowledge", "second"},
};

static const json_t *figures_of(const json_t *simulation, enum policy policy) {
    return json_member(json_member(simulation, "policies"), policy_names[policy]);
}

static double mean_wait_s(const json_t *figures) {
    return json_figure(figures, "mean_wait_s");
}

static bool has_waits(const json_t *simulation) {
    return mean_wait_s(figures_of(simulation, POLICY_FIRST_COME)) > 0;
}

static double cut_in(const json_t *figures, const json_t *plain, const char *key) {
    return 1 - json_figure(figures, key) / json_figure(plain, key);
}

/* Ordering by the requests needs no profd, so its gain stands beside profd's. */
static void describe_gain(struct buffer *out, const json_t *simulation) {
    const json_t *advice = json_member(simulation, "recommendation");
    const json_t *plain = figures_of(simulation, POLICY_FIRST_COME);
    bool cuts_wait = cut_in(advice, plain, "mean_wait_s") >= LEAST_CUT;
    const char *key = cuts_wait ? "mean_wait_s" : "slowdown";
    double by_request = cut_in(figures_of(simulation, POLICY_BY_REQUEST), plain, key);

    buffer_printf(out, "cut the <strong>mean %s by %s</strong>", cuts_wait ? "wait" : "slowdown",
                  spell_share(cut_in(advice, plain, key)).text);
    if (cuts_wait)
        buffer_printf(out, ", from %s to %s", spell_duration(mean_wait_s(plain)).text,
                      spell_duration(mean_wait_s(advice)).text);
    if (by_request >= LEAST_CUT)
        buffer_printf(out, " (by %s with the requests in place of predictions)",
                      spell_share(by_request).text);
}

void waits_write_summary(struct buffer *out, const struct replays *replays) {
    const json_t *simulation = replays->simulation;
    const char *verdict = json_word(json_member(simulation, "recommendation"), "verdict");

    if (!simulation) {
        buffer_printf(out, "What profd would do to the waits cannot be told: %s.\n",
                      replays->why_no_simulation);
        return;
    }
    buffer_printf(out, "In a %sreplay of the queue, ",
                  simulation_is_rough(simulation) ? "rough " : "");
    if (!has_waits(simulation)) {
        buffer_append_string(out, "no job had to wait, so there was nothing to gain.\n");
        return;
    }
    buffer_append_string(out, "a head start for short jobs ");
    if (strcmp(verdict, "gain") == 0)
        describe_gain(out, simulation);
    else if (strcmp(verdict, "harm") == 0)
        buffer_append_string(
            out, "helped only by making the longest waits, or those of wide jobs, longer");
    else
        buffer_append_string(out, "gained too little to be worth a change");
    buffer_append_string(out, ".\n");
}

static void draw_by_length(struct buffer *out, const json_t *simulation) {
    const json_t *groups = json_member(simulation, "by_length");
    size_t count = json_array_size(groups);
    CLEANUP(freep) struct bar *bars = xcalloc(count, sizeof *bars);
    bool in_hours = mean_wait_s(figures_of(simulation, POLICY_FIRST_COME)) >= 3600;

    for (size_t i = 0; i < count; i++) {
        const json_t *group = json_array_get(groups, i), *waits = json_member(group, "mean_wait_s");

        snprintf(bars[i].label.text, sizeof bars[i].label.text, "%s", json_word(group, "name"));
        for (enum policy policy = 0; policy < N_POLICIES; policy++)
            bars[i].values[policy] =
                json_figure(waits, policy_names[policy]) / (in_hours ? 3600 : 60);
    }
    chart_grouped_columns(out, &(struct bar_chart){"Waiting by job length",
                                                   in_hours ? "mean hours, by how long jobs ran"
                                                            : "mean minutes, by how long jobs ran",
                                                   policies, N_POLICIES, bars, count});
}

static void write_policy(struct buffer *out, const char *name, const json_t *figures) {
    static const char *const waits[] = {"mean_wait_s", "p99_wait_s", "wide_wait_s"};

    buffer_printf(out, "<tr><td>%s</td>", name);
    for (size_t i = 0; i < ELEMENTS(waits); i++)
        markup_figure_cell(out, json_figure(figures, waits[i]),
                           spell_duration(json_figure(figures, waits[i])));
    markup_figure_cell(out, json_figure(figures, "slowdown"),
                       spell_amount(json_figure(figures, "slowdown")));
    buffer_append_string(out, "</tr>\n");
}

static void write_policies(struct buffer *out, const json_t *simulation) {
    const json_t *logged = json_member(simulation, "logged");
    const json_t *advice = json_member(simulation, "recommendation");
    double advised_s = json_figure(advice, "head_start_s");
    CLEANUP(buffer_done) struct buffer name = {0};

    markup_begin_table(
        out, (const char *[]){"Order", "Mean wait", "99% within", "Wide jobs", "Slowdown", NULL});
    if (json_figure(logged, "jobs") > 0)
        write_policy(out, "as it really was", logged);
    for (enum policy policy = 0; policy < N_POLICIES; policy++)
        write_policy(out, policies[policy].label, figures_of(simulation, policy));
    if (known(advised_s) && advised_s != json_figure(simulation, "head_start_s")) {
        buffer_printf(&name, "by profd, with the recommended head start of %s",
                      spell_duration(advised_s).text);
        write_policy(out, buffer_string(&name), advice);
    }
    markup_end_table(out);
    buffer_append_string(
        out, "<p class=\"note\">Wide jobs take a quarter of the cores or more. Slowdown is "
             "wait plus run time, over run time.</p>\n");
}

static void describe_replay(struct buffer *out, const struct replays *replays) {
    const json_t *simulation = replays->simulation, *left_out = json_member(simulation, "left_out");
    double n_left_out = json_figure(left_out, "untimed") + json_figure(left_out, "no_request") +
                        json_figure(left_out, "too_wide");

    buffer_printf(
        out, "<p>%s were replayed through a backfilling scheduler on %s%s. ",
        spell_count(json_figure(simulation, "jobs"), "job").text,
        spell_count(json_figure(json_member(simulation, "machine"), "cores"), "core").text,
        replays->has_guessed_machine ? ", the most that the history ever had in use" : "");
    if (n_left_out > 0)
        buffer_printf(out, "That leaves out %s with no times, no limit or too many cores. ",
                      spell_count(n_left_out, "job").text);
    if (json_figure(simulation, "given_default_time") > 0)
        buffer_printf(out, "A limit of %s was given to %s that had none. ",
                      spell_duration(json_figure(simulation, "default_time_s")).text,
                      spell_count(json_figure(simulation, "given_default_time"), "job").text);
    buffer_printf(
        out,
        "Short jobs got a head start of up to %s, by their requests, by profd's predictions or by "
        "their true length. No job's limit was changed.</p>\n",
        spell_duration(json_figure(simulation, "head_start_s")).text);

    if (!(json_figure(json_member(simulation, "logged"), "jobs") > 0))
        markup_absence(out, "The history has no real waits to check the replay against.");
    else if (simulation_is_rough(simulation))
        markup_absence(
            out, "The real waits were far from the replay's, which knows nothing of limits per "
                 "user, dependencies or downtime. Read the changes as a rough guide.");
}

void waits_write_section(struct buffer *out, const struct replays *replays) {
    buffer_append_string(out, "<section>\n<h2>How long jobs would have waited</h2>\n");
    if (!replays->simulation)
        markup_absence(out, "The queue was not replayed: %s.", replays->why_no_simulation);
    else {
        describe_replay(out, replays);
        if (has_waits(replays->simulation)) {
            draw_by_length(out, replays->simulation);
            write_policies(out, replays->simulation);
        } else
            markup_absence(out, "No job had to wait in the replay, so there is nothing to draw.");
    }
    buffer_append_string(out, "</section>\n");
}
