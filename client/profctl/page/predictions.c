/* The page on how good the predictions would have been. */
#include "client/profctl/page/bar-chart.h"
#include "client/profctl/page/sections.h"
#include "common/records/quantity.h"

#define LEAST_PROMISE 0.5
/* Even one job should show. */
#define FAINTEST 0.12

static const json_t *card_of(const struct replays *replays, enum quantity quantity) {
    return json_member(json_member(replays->backtest, quantities[quantity].name), "profd");
}

static struct shown close_share(const struct guesses *guesses) {
    return spell_share(guesses->within_twofold / guesses->jobs);
}

static struct shown share_of(const json_t *card, const char *key) {
    return spell_share(json_figure(card, key));
}

/* As in a backtest, requests are a rival only if most jobs have one. */
static bool has_requests(const struct replays *replays) {
    return 2 * replays->requests.jobs >= replays->predictions.jobs;
}

static bool can_judge(const struct replays *replays) {
    return replays->predictions.jobs >= LEAST_REPLAYED_JOBS;
}

void predictions_write_summary(struct buffer *out, const struct replays *replays) {
    if (!can_judge(replays)) {
        buffer_append_string(
            out, "There are too few jobs to tell how well profd would have predicted them.\n");
        return;
    }
    buffer_printf(
        out,
        "profd would have predicted the run time of <strong>%s of the jobs</strong> to within a "
        "factor of two",
        close_share(&replays->predictions).text);
    if (has_requests(replays))
        buffer_printf(out, ", against %s for the users' own requests",
                      close_share(&replays->requests).text);
    buffer_append_string(out, ".\n");
}

static double place_of_time(double seconds) {
    return log2(seconds) / TIME_BINS;
}

static void draw_diagonal(struct buffer *out, double from_share) {
    buffer_printf(out, "<line class=\"ideal\" y1=\"%.1f\" x2=\"100%%\" y2=\"0\"/>\n",
                  chart_y(from_share));
}

static void draw_guesses(struct buffer *out, const char *title, const struct guesses *guesses,
                         const char *style) {
    static const struct {
        const char *label;
        double seconds;
    } ticks[] = {
        {"1 s", 1}, {"1 min", 60}, {"1 hour", 3600}, {"1 day", 86400}, {"30 d", 30 * 86400}};
    double most = 0;

    for (size_t x = 0; x < TIME_BINS; x++)
        for (size_t y = 0; y < TIME_BINS; y++)
            most = fmax(most, guesses->bins[x][y]);

    markup_begin_figure(out, title, "stronger colour is more jobs; on the line is exact");
    chart_begin_plot(out, title);
    for (size_t i = 0; i < ELEMENTS(ticks); i++) {
        chart_rule(out, place_of_time(ticks[i].seconds), ticks[i].label);
        chart_foot(out, place_of_time(ticks[i].seconds), 1, ticks[i].label);
    }
    chart_foot(out, 0.5, 2, "true run time");
    for (size_t x = 0; x < TIME_BINS; x++)
        for (size_t y = 0; y < TIME_BINS; y++)
            if (guesses->bins[x][y] > 0)
                buffer_printf(
                    out,
                    "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.2f\" height=\"%.2f\" "
                    "opacity=\"%.2f\"><title>%s</title></rect>\n",
                    style, 100.0 * (double)x / TIME_BINS, 100.0 / TIME_BINS,
                    chart_y((double)(y + 1) / TIME_BINS), (double)PLOT_HEIGHT / TIME_BINS,
                    FAINTEST + (1 - FAINTEST) * sqrt(guesses->bins[x][y] / most),
                    spell_count(guesses->bins[x][y], "job").text);
    draw_diagonal(out, 0);
    chart_end_plot(out);
    markup_end_figure(out);
}

static const json_t *curve_of(const struct replays *replays, enum quantity quantity) {
    return json_member(json_member(replays->backtest, quantities[quantity].name), "curve");
}

/* In tenths, and no higher than the least promise. */
static int lowest_tenth(const struct replays *replays) {
    double least = LEAST_PROMISE;
    json_t *point;
    size_t i;

    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        json_array_foreach (curve_of(replays, quantity), i, point)
            least = fmin(least, json_figure(point, "coverage"));
    return (int)(10 * least);
}

static double place_between(double share, double least) {
    return (share - least) / (1 - least);
}

static void draw_curve(struct buffer *out, const json_t *curve, const char *style, double least) {
    double last_x = 0, last_y = 0;
    json_t *point;
    size_t i;

    json_array_foreach (curve, i, point) {
        double x = 100 * place_between(json_figure(point, "promised"), LEAST_PROMISE);
        double y = chart_y(place_between(json_figure(point, "coverage"), least));

        if (i > 0)
            buffer_printf(
                out, "<line class=\"%s\" x1=\"%.2f%%\" y1=\"%.1f\" x2=\"%.2f%%\" y2=\"%.1f\"/>",
                style, last_x, last_y, x, y);
        buffer_printf(
            out,
            "<circle class=\"%s\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"3.5\"><title>promised %s, held "
            "%s</title></circle>\n",
            style, x, y, share_of(point, "promised").text, share_of(point, "coverage").text);
        last_x = x;
        last_y = y;
    }
}

static void draw_coverage(struct buffer *out, const struct replays *replays) {
    static const char *const styles[N_QUANTITIES] = {"profd", "second"};
    static const char title[] = "Promised against actual coverage";
    int lowest = lowest_tenth(replays);
    double least = lowest / 10.0;

    markup_begin_figure(out, title,
                        "jobs within their bound; on or above the line keeps the promise");
    buffer_append_string(out, "<p class=\"legend\">");
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        if (json_array_size(curve_of(replays, quantity)) > 0)
            markup_key(out, styles[quantity], quantities[quantity].name);
    buffer_append_string(out, "</p>\n");

    chart_begin_plot(out, title);
    for (int tenth = lowest; tenth <= 10; tenth++) {
        double share = tenth / 10.0;

        chart_rule(out, place_between(share, least), spell_share(share).text);
        if (share >= LEAST_PROMISE)
            chart_foot(out, place_between(share, LEAST_PROMISE), 1, spell_share(share).text);
    }
    chart_foot(out, 0.5, 2, "promised");
    draw_diagonal(out, place_between(LEAST_PROMISE, least));
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        draw_curve(out, curve_of(replays, quantity), styles[quantity], least);
    chart_end_plot(out);
    markup_end_figure(out);
}

static void describe_bound(struct buffer *out, const struct replays *replays,
                           enum quantity quantity) {
    const json_t *card = card_of(replays, quantity);
    const char *name = quantities[quantity].name;
    double saved = json_figure(card, "saved_share");

    if (!card) {
        markup_absence(out, "Predictions of %s cannot be judged: no job's %s was measured.", name,
                       name);
        return;
    }
    buffer_printf(out, "<p>The %s bound on <b>%s</b> held for <b>%s</b> of %s.",
                  share_of(card, "promised").text, name, share_of(card, "coverage").text,
                  spell_count(json_figure(card, "runs"), "job").text);
    if (known(saved) && (quantity != QUANTITY_TIME || has_requests(replays)))
        buffer_printf(
            out,
            " Reserving it in place of the requests would have taken %s %s, even if each job "
            "that passed it had to run again.",
            spell_share(fabs(saved)).text, saved >= 0 ? "less" : "more");
    buffer_append_string(out, "</p>\n");
}

void predictions_write_section(struct buffer *out, const struct replays *replays) {
    buffer_append_string(out, "<section>\n<h2>How well profd would have predicted</h2>\n");
    if (!can_judge(replays)) {
        markup_absence(out, "Predictions are not judged on fewer than %d jobs.",
                       LEAST_REPLAYED_JOBS);
        buffer_append_string(out, "</section>\n");
        return;
    }
    buffer_append_string(out,
                         "<p>Each job was predicted only from those that had ended before it was "
                         "submitted.</p>\n<div class=\"charts\">\n");
    if (has_requests(replays))
        draw_guesses(out, "Requested against true time", &replays->requests, "requests");
    draw_guesses(out, "Predicted against true time", &replays->predictions, "profd");
    buffer_append_string(out, "</div>\n<div class=\"charts\">\n");
    if (json_array_size(curve_of(replays, QUANTITY_TIME)) > 0)
        draw_coverage(out, replays);
    buffer_append_string(out,
                         "<div><p>With each prediction profd gives a bound, and promises how often "
                         "jobs will stay within it.</p>\n");
    for (enum quantity quantity = 0; quantity < N_QUANTITIES; quantity++)
        describe_bound(out, replays, quantity);
    buffer_append_string(out, "</div></div>\n</section>\n");
}
