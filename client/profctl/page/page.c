#include "client/profctl/page/page.h"

#include <sys/stat.h>

#include "client/profctl/page/markup.h"
#include "client/profctl/page/sections.h"

#define TITLE "What jobs held and did not use"

/* The build makes these from page.css and page.js. */
extern const unsigned char page_css[], page_js[];

static bool holds_other_than_a_page(const char *path) {
    struct stat status;
    char first = '<';

    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool has_text = fscanf(file, " %c", &first) == 1;
    fclose(file);
    return has_text && first != '<';
}

/* Whoever takes --html for a flag would otherwise write the page over their history. */
int page_open_file(struct output_file *file, const char *path, struct error *error) {
    const char *suffix = strrchr(path, '.');
    bool is_named_as_page = suffix && strncasecmp(suffix, ".htm", strlen(".htm")) == 0;

    if (!is_named_as_page && strcmp(path, "-") != 0 && holds_other_than_a_page(path))
        return error_set(error, COMMAND_MISUSED,
                         "--html names the page to write, and will not replace %.200s", path);
    return output_file_open(file, path, error);
}

static void write_head(struct buffer *out) {
    buffer_printf(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                  "<title>" TITLE "</title>\n<style>\n%s</style>\n</head>\n",
                  (const char *)page_css);
}

static void write_opening(struct buffer *out, const json_t *report, const struct replays *replays) {
    buffer_append_string(out, "<header>\n<h1>" TITLE "</h1>\n<p class=\"scope\">Jobs");
    if (json_member(report, "user")) {
        buffer_append_string(out, " of <bdi>");
        markup_text(out, json_word(report, "user"));
        buffer_append_string(out, "</bdi>");
    }
    buffer_append_string(out,
                         json_member(report, "first_ended_at") ? " that ended" : " without dates");
    report_append_dates(out, report);
    buffer_append_string(out, "</p>\n<div id=\"summary\">\n<p>");
    waste_write_summary(out, report);
    buffer_append_string(out, "</p>\n<p>");
    predictions_write_summary(out, replays);
    buffer_append_string(out, "</p>\n<p>");
    waits_write_summary(out, replays);
    buffer_append_string(out, "</p>\n</div>\n");
    waste_write_headline_figures(out, report);
    buffer_append_string(out, "</header>\n");
}

static enum grouping choose_grouping(const json_t *report) {
    static const enum grouping widest_first[] = {BY_ACCOUNT, BY_USER};

    for (size_t i = 0; i < ELEMENTS(widest_first); i++)
        if (json_figure(json_member(report, "counts"), grouping_plurals[widest_first[i]]) > 1)
            return widest_first[i];
    return BY_TASK;
}

/* `basis` is the member of the total that counts the jobs which have what the figure needs. */
static void write_basis(struct buffer *out, const json_t *total, const char *basis,
                        const char *definition, const char *needed) {
    double count = json_figure(total, basis), jobs = json_figure(total, "jobs");

    buffer_printf(out, "<li>%s ", definition);
    if (count == 0)
        buffer_printf(out, "No job here has %s, so this cannot be shown.", needed);
    else if (count < jobs)
        buffer_printf(out, "This rests on the %s of %s that have %s.", spell_amount(count).text,
                      spell_count(jobs, "job").text, needed);
    buffer_append_string(out, "</li>\n");
}

static void write_count_note(struct buffer *out, double count, const char *noun, const char *rest) {
    if (count > 0)
        buffer_printf(out, "<li>%s %s</li>\n", spell_count(count, noun).text, rest);
}

static void write_gaps(struct buffer *out, const json_t *report) {
    const json_t *total = json_member(report, "total");

    if (!json_member(total, "held_gpu_h"))
        buffer_append_string(out, "<li>No job here is recorded as holding a GPU.</li>\n");
    if (!tables_have_names(report, BY_ACCOUNT))
        buffer_append_string(out, "<li>No job here names its account.</li>\n");
    write_count_note(out, json_figure(total, "jobs") - json_figure(total, "jobs_with_cores"), "job",
                     "gave no number of cores, and counted as one for each node.");
    write_count_note(out, json_figure(report, "undated"), "job", "had no date to be drawn at.");
    write_count_note(out, json_figure(report, "left_out_undated"), "job",
                     "had no date, and so did not count for this period.");
    write_count_note(out, json_figure(report, "rejected"), "row",
                     "of the history could not be read.");
    if (json_member(report, "retired_before"))
        buffer_printf(out, "<li>Retention has deleted most jobs that were stored before %s.</li>\n",
                      spell_date(json_figure(report, "retired_before")).text);
    if (json_is_true(json_member(report, "own_jobs_only")))
        buffer_append_string(out, "<li>Other users' jobs are private, and are not counted.</li>\n");
}

static void write_method(struct buffer *out, const json_t *report) {
    const json_t *total = json_member(report, "total");

    buffer_append_string(out,
                         "<section>\n<h2>What the figures rest on</h2>\n<ul class=\"note\">\n");
    write_basis(out, total, "jobs_with_cpu_time",
                "<b>Idle cores</b> are cores times run time, less CPU time.",
                "both cores and CPU time recorded");
    write_basis(
        out, total, "jobs_with_memory",
        "<b>Unused memory</b> is the request less the peak, times run time. Failed and cancelled "
        "jobs do not count. Peaks are sampled, so a short spike can be missed.",
        "a request and a peak");
    buffer_append_string(
        out, "<li><b>Lost</b> is all that a job held if it was killed at its time or memory "
             "limit. A job with checkpoints loses less, and an interactive session that runs to "
             "its limit loses nothing.</li>\n");
    write_basis(
        out, total, "jobs_with_energy",
        "<b>Energy</b> is what the idle part of each job's nodes drew at rest, and what lost jobs "
        "drew.",
        "a known power and use");
    write_gaps(out, report);
    buffer_append_string(out, "</ul>\n</section>\n");
}

void page_write(struct buffer *out, const json_t *report, const struct replays *replays,
                enum grouping by) {
    write_head(out);
    buffer_append_string(out, "<body>\n<main>\n");
    write_opening(out, report, replays);
    waste_write_section(out, report, by == BY_TASK ? choose_grouping(report) : by);
    predictions_write_section(out, replays);
    waits_write_section(out, replays);
    tables_write_section(out, report);
    write_method(out, report);
    buffer_printf(out,
                  "<footer>Made by profd " PROFD_VERSION ". Dates are in UTC.</footer>\n</main>\n"
                  "<script type=\"module\">\n%s</script>\n</body>\n</html>\n",
                  (const char *)page_js);
}
