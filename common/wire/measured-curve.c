#include "common/wire/measured-curve.h"

#include "common/wire/answers.h"

#define MAX_READINGS 1e15
#define MAX_CURVE_W 1e100
#define MAX_SPREAD 100

static void write_figures(struct writer *writer, const char *key, const double *figures,
                          size_t count) {
    writer_begin_array(writer, key);
    for (size_t i = 0; i < count; i++)
        writer_number(writer, NULL, figures[i]);
    writer_end_array(writer);
}

void measured_curve_encode(struct writer *writer, const struct measured_curve *curve) {
    writer_number(writer, "accepted", curve->accepted);
    writer_number(writer, "rejected", curve->rejected);
    if (curve->accepted == 0)
        return;

    writer_string(writer, "started_from", power_basis_name(curve->started_from));
    writer_number(writer, "least_load", curve->least_load);
    writer_number(writer, "most_load", curve->most_load);
    writer_number(writer, "last_at", curve->last_at);
    write_figures(writer, "curve_w", curve->watts, POWER_KNOTS);
    write_figures(writer, "spread", curve->spread, POWER_KNOTS);
}

void curve_record_encode(struct writer *writer, const struct curve_record *record) {
    writer_string(writer, "class", record->class);
    writer_string(writer, "scope", power_scope_names[record->scope]);
    measured_curve_encode(writer, &record->curve);
    if (clock_power_has_learned(&record->clock_power))
        write_figures(writer, "clock", record->clock_power.all, CLOCK_POWER_FIGURES);
}

static bool read_clock_power(const json_t *json, struct clock_power *response) {
    for (size_t i = 0; i < CLOCK_POWER_FIGURES; i++) {
        response->all[i] = json_number_value(json_array_get(json, i));
        if (!json_is_number(json_array_get(json, i)) || fabs(response->all[i]) > MAX_SPREAD)
            return false;
    }
    return json_array_size(json) == CLOCK_POWER_FIGURES;
}

static bool read_knots(const json_t *json, double most, double *figures) {
    for (size_t knot = 0; knot < POWER_KNOTS; knot++) {
        figures[knot] = json_number_value(json_array_get(json, knot));
        if (!(figures[knot] > 0 && figures[knot] <= most))
            return false;
    }
    return json_array_size(json) == POWER_KNOTS;
}

int curve_record_decode(json_t *json, struct curve_record *record, struct error *error) {
    struct raw {
        const char *class, *scope, *started_from;
        json_t *watts, *spread, *clock;
    } raw = {.scope = power_scope_names[POWER_OF_NODE],
             .started_from = power_basis_name(POWER_NONE)};
    static const struct field raw_fields[] = {
        {"class", offsetof(struct raw, class), UNIT_NAME},
        {"scope", offsetof(struct raw, scope), UNIT_WORD},
        {"started_from", offsetof(struct raw, started_from), UNIT_WORD},
        {"curve_w", offsetof(struct raw, watts), UNIT_JSON},
        {"spread", offsetof(struct raw, spread), UNIT_JSON},
        {"clock", offsetof(struct raw, clock), UNIT_JSON},
        {0},
    };
#define CURVE(name) #name, offsetof(struct measured_curve, name)
    static const struct field curve_fields[] = {
        {CURVE(accepted), UNIT_COUNT, 0, MAX_READINGS},
        {CURVE(rejected), UNIT_COUNT, 0, MAX_READINGS},
        {CURVE(least_load), UNIT_SHARE, 0, 1},
        {CURVE(most_load), UNIT_SHARE, 0, 1},
        {CURVE(last_at), UNIT_UNIX_TIME, 0, MAX_UNIX_TIME},
        {0},
    };
    const char *bases[] = {power_basis_name(POWER_NONE), power_basis_name(POWER_ESTIMATED),
                           power_basis_name(POWER_DECLARED)};
    struct measured_curve curve = {0};
    struct clock_power clock_power = {0};
    int scope, basis;

    int r = FIELDS_DECODE(json, error, {raw_fields, &raw}, {curve_fields, &curve});
    if (r < 0)
        return r;
    if (!raw.class)
        return field_missing(error, "class");
    if ((scope = field_choose("scope", raw.scope, power_scope_names, N_POWER_SCOPES, error)) < 0)
        return scope;
    if ((basis = field_choose("started_from", raw.started_from, bases, ELEMENTS(bases), error)) < 0)
        return basis;
    if (curve.accepted > 0 && !(read_knots(raw.watts, MAX_CURVE_W, curve.watts) &&
                                read_knots(raw.spread, MAX_SPREAD, curve.spread)))
        return error_set(error, -EINVAL, "curve_w and spread must each be %d figures above 0",
                         POWER_KNOTS);

    if (raw.clock && !read_clock_power(raw.clock, &clock_power))
        return error_set(error, -EINVAL, "clock must be %d small figures", CLOCK_POWER_FIGURES);

    curve.started_from = (enum power_basis)basis;
    *record = (struct curve_record){raw.class, (enum power_scope)scope, curve, clock_power};
    return 0;
}
