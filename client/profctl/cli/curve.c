#include "client/profctl/cli/curve.h"

#include "client/profctl/cli/costs.h"
#include "client/profctl/cli/table.h"
#include "client/support/human/format.h"
#include "client/support/output.h"
#include "common/wire/answers.h"

static const char full_bar[] = "##################################################";

/* `readings` is NULL unless the curve was measured. */
static void draw(const json_t *watts, const json_t *readings) {
    static const struct column columns[] = {
        {"LOAD", NULL, UNIT_SHARE},
        {"POWER", NULL, UNIT_WATTS},
        {"+/-", NULL, UNIT_SHARE},
        {"", NULL, UNIT_TEXT},
    };
    CLEANUP(table_done) struct table table = TABLE_OF(columns);
    size_t last = json_array_size(watts) - 1;
    double peak_w = json_number_value(json_array_get(watts, last));

    for (size_t knot = 0; knot <= last; knot++) {
        const json_t *spread = json_array_get(json_member(readings, "spread"), knot);
        double power_w = json_number_value(json_array_get(watts, knot));
        double length =
            round((double)strlen(full_bar) * clamp(known_or(power_w / peak_w, 0), 0, 1));

        table_add(&table, "%zu%%", 100 * knot / (POWER_KNOTS - 1));
        table_add_figure(&table, UNIT_WATTS, power_w);
        table_add_figure(&table, UNIT_SHARE, spread ? json_number_value(spread) : UNKNOWN);
        table_add(&table, "%.*s", (int)length, full_bar);
    }
    table_print(&table);
}

static const char *start_of(const json_t *readings) {
    const char *basis = json_word(readings, "started_from");

    if (strcmp(basis, "declared") == 0)
        return "the declared watts";
    return strcmp(basis, "estimated") == 0 ? "the spec sheet" : "the usual shape";
}

static void describe_readings(const json_t *readings, const char *of_what, bool in_use) {
    double accepted = json_figure(readings, "accepted"),
           rejected = json_figure(readings, "rejected");

    struct shown least = format_figure(UNIT_SHARE, json_figure(readings, "least_load"));
    struct shown most = format_figure(UNIT_SHARE, json_figure(readings, "most_load"));
    bool is_range = strcmp(least.text, most.text) != 0;

    if (in_use) {
        say("It rests on %s of %s at %s%s%s load.", format_count(accepted, "reading").text, of_what,
            least.text, is_range ? " to " : "", is_range ? most.text : "");
        say("The last was on %s, and learning started from %s.",
            format_figure(UNIT_UNIX_TIME, json_figure(readings, "last_at")).text,
            start_of(readings));
    } else if (accepted > 0)
        say("Kept apart and not used: %s of %s.", format_count(accepted, "reading").text, of_what);
    if (rejected > 0)
        say("Rejected as wild: %s of %s.", format_count(rejected, "reading").text, of_what);
}

void curve_show(const json_t *params, const json_t *result) {
    const char *basis = json_word(result, "basis"), *class = json_text(result, "class");
    const json_t *readings = json_member(result, "readings");
    const json_t *whole = json_member(readings, "node"), *part = json_member(readings, "package");
    bool is_part = json_member(result, "scope");
    const json_t *used = strcmp(basis, "measured") != 0 ? NULL : is_part ? part : whole;
    CLEANUP(buffer_done) struct buffer heading = {0};

    costs_describe_node(&heading, json_member(params, "node"));
    if (class && strcmp(class, buffer_string(&heading)) != 0)
        buffer_printf(&heading, " (class %s)", class);
    costs_describe_clock(&heading, params);
    say("Power of %s, %s", buffer_string(&heading), costs_explain_power(basis));
    say_blank_line();
    draw(json_member(result, "curve_w"), used);
    say_blank_line();

    if (json_member(result, "gpu_w"))
        say("Each busy GPU adds %s.", format_figure(UNIT_WATTS, json_figure(result, "gpu_w")).text);
    describe_readings(whole, "the whole node", used && used == whole);
    describe_readings(part, "the processors", used && used == part);
    if (is_part)
        say("Note: %s", note_meaning("package_power"));
    if (strcmp(basis, "estimated") == 0)
        say("Such estimates are typically off by 15 to 20%%. 'profctl power meter' corrects them.");
    else if (!used)
        say("No reading has shaped it. 'profctl power meter' supplies them.");
}
