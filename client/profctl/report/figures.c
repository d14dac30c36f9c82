#include "client/profctl/report/figures.h"

#include <stdio.h>
#include <time.h>

static struct shown with_commas(double whole) {
    struct shown digits, shown = {""};
    size_t length = (size_t)snprintf(digits.text, sizeof digits.text, "%.0f", whole), at = 0;

    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            shown.text[at++] = ',';
        shown.text[at++] = digits.text[i];
    }
    return shown;
}

struct shown spell_amount(double value) {
    struct shown shown = {"-"};

    if (value >= 99.95 && value < 1e18)
        return with_commas(value);
    if (value > 0 && value < 0.01)
        return (struct shown){"0.01"};
    if (known(value))
        snprintf(shown.text, sizeof shown.text, "%.*g", value < 1 ? 2 : 3, value);
    return shown;
}

struct shown spell_count(double count, const char *noun) {
    struct shown shown;

    snprintf(shown.text, sizeof shown.text, "%.24s %.20s%s", spell_amount(count).text, noun,
             count == 1 ? "" : "s");
    return shown;
}

struct shown spell_share(double share) {
    struct shown shown = {"-"};

    if (share > 0 && share < 1 && (share < 0.01 || share > 0.99))
        snprintf(shown.text, sizeof shown.text, "%.1f%%", clamp(100 * share, 0.1, 99.9));
    else if (known(share))
        snprintf(shown.text, sizeof shown.text, "%.0f%%", 100 * share);
    return shown;
}

struct shown spell_date(double unix_time) {
    time_t seconds = (time_t)unix_time;
    struct shown shown;
    struct tm date;

    gmtime_r(&seconds, &date);
    size_t length = (size_t)snprintf(shown.text, sizeof shown.text, "%d ", date.tm_mday);
    strftime(shown.text + length, sizeof shown.text - length, "%B %Y", &date);
    return shown;
}

double row_share(const json_t *row, const char *part, const char *whole) {
    return json_figure(row, whole) > 0 ? json_figure(row, part) / json_figure(row, whole) : UNKNOWN;
}

double row_energy_j(const json_t *row) {
    double idle_j = json_figure(row, "idle_energy_j"), lost_j = json_figure(row, "lost_energy_j");

    return known_or(idle_j + lost_j, fmax(idle_j, lost_j));
}

double row_kills(const json_t *row) {
    return json_figure(row, "timeouts") + json_figure(row, "memory_kills");
}

void report_append_dates(struct buffer *out, const json_t *report) {
    if (!json_member(report, "first_ended_at"))
        return;

    struct shown first = spell_date(json_figure(report, "first_ended_at"));
    struct shown last = spell_date(json_figure(report, "last_ended_at"));
    if (strcmp(first.text, last.text) == 0)
        buffer_printf(out, " on %s", first.text);
    else
        buffer_printf(out, " from %s to %s", first.text, last.text);
}
