#include "client/profctl/meter/printout.h"

#include <stdlib.h>
#include <string.h>

#include "client/profctl/meter/sensor.h"

#define BLANKS " \t\r"
#define DIGITS "0123456789"

/* The reports also hold an average, but over a period that may be weeks. */
static const struct report {
    const char *reading_label, *state_label, *active_state;
} reports[] = {
    {"Instantaneous power reading", "Power reading state is", "activated"},
    {"Current Power", "Power Measurement", "Active"},
};

static const char *value_of(const char *text, const char *label) {
    const char *found = strstr(text, label);

    if (!found)
        return NULL;
    found += strlen(label);
    return found + strspn(found, BLANKS ":");
}

static bool skip_word(const char **text, const char *word) {
    bool is_there = strncasecmp(*text, word, strlen(word)) == 0;

    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* UNKNOWN unless the line holds a figure in watts and no more. Moves to the line's end. */
static double scan_watts(const char **text) {
    char *end;
    double watts = strtod(*text, &end);
    bool is_decimal = end > *text && end == *text + strspn(*text, DIGITS ".eE+");

    *text = end + strspn(end, BLANKS);
    if (!skip_word(text, "watts"))
        skip_word(text, "w");
    *text += strspn(*text, BLANKS);
    return is_decimal && (**text == '\0' || **text == '\n') ? watts : UNKNOWN;
}

int printout_parse(const char *text, double *ret_w, struct error *error) {
    const char *start = text + strspn(text, BLANKS "\n"), *rest = start;
    double watts = scan_watts(&rest);

    if (rest[strspn(rest, BLANKS "\n")])
        watts = UNKNOWN;

    for (const struct report *report = reports; report < reports + ELEMENTS(reports); report++) {
        const char *reading = value_of(text, report->reading_label);
        const char *state = value_of(text, report->state_label);

        if (state && !skip_word(&state, report->active_state))
            return error_set(error, -EINVAL, "says that power measurement is not active");
        if (reading)
            watts = scan_watts(&reading);
    }

    if (!known(watts))
        return error_set(error, -EINVAL, "printed \"%.80s\", not watts or a DCMI report", start);
    if (!sensor_watts_are_plausible(watts))
        return error_set(error, -EINVAL, "gives %g W, which no node draws", watts);
    *ret_w = watts;
    return 0;
}
