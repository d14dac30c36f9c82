#include "client/profctl/import/derived.h"

#include "common/records/run-fields.h"

const struct field *derived_find(const char *name) {
    static const struct field fields[] = {
        {"started_at", 0, UNIT_UNIX_TIME},
        {"cpu_percent", 0, UNIT_SHARE},
        {0},
    };

    FIELDS_FOREACH (field, fields)
        if (column_is_named(name, field->name))
            return field;
    return NULL;
}

double record_take_figure(json_t *record, const char *name) {
    double value = json_figure(record, name);

    json_object_del(record, name);
    return value;
}

void record_offer_figure(json_t *record, const char *name, double value) {
    if (isfinite(value) && !json_member(record, name))
        json_put_figure(record, name, value);
}

/* One that is out of range will be dropped, and must not place the run in time. */
static double time_of_submission(const json_t *record) {
    double time = json_figure(record, "submitted_at");

    return time >= 0 && time <= MAX_UNIX_TIME ? time : UNKNOWN;
}

int derived_apply(struct row *row, struct error *error) {
    json_t *record = row->record;
    double started_at = record_take_figure(record, "started_at");
    double submitted_at = time_of_submission(record);
    double busy_cores = record_take_figure(record, "cpu_percent");
    double span_s = to_the_millisecond(json_figure(record, "ended_at") - started_at);

    if (span_s < 0 && !json_member(record, "duration_s"))
        return error_set(error, -EINVAL, "it ends %g s before it starts", -span_s);
    record_offer_figure(record, "duration_s", span_s);

    double duration_s = json_figure(record, "duration_s");
    record_offer_figure(record, "ended_at", to_the_millisecond(started_at + duration_s));
    record_offer_figure(record, "cpu_s", busy_cores * duration_s);
    row->decided_at = known_or(submitted_at, started_at);
    /* An end that is given only to the day or the minute may lie before the true one. */
    row->ended_at = fmax(json_figure(record, "ended_at"),
                         to_the_millisecond(fmax(submitted_at, started_at) + duration_s));
    return 0;
}

const struct field cpus_field = {"cpus", 0, UNIT_NUMBER};

void derived_take_cpus(struct row *row, bool has_cpu_time) {
    double cpus = record_take_figure(row->record, cpus_field.name);

    if (!known(cpus))
        return;
    /* The ids in users' stores were made with this column as cpu_s. */
    if (json_object_size(row->id_values) == 0)
        json_object_update(row->id_values, row->record);
    json_object_del(row->id_values, cpus_field.name);
    if (!has_cpu_time)
        json_put_figure(row->id_values, "cpu_s", cpus);

    if (cpus > 0)
        record_offer_figure(row->record, "cores", ceil(cpus));
}
