#include "common/wire/field.h"

#include "common/base/limits.h"
#include "common/records/spec.h"

const struct field *field_find(const struct field *table, const char *name) {
    FIELDS_FOREACH (field, table)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

static int wrong_type(const struct field *field, const char *wanted, const json_t *json,
                      struct error *error) {
    return error_set(error, -EINVAL, "%s must be %s, got %s", field->name, wanted,
                     json_describe(json));
}

static int decode_figure(const struct field *field, const json_t *json, double *ret,
                         struct error *error) {
    double value = json_number_value(json);

    if (!json_is_number(json))
        return wrong_type(field, "a number", json, error);
    if (field->least == TINY && value <= 0)
        return error_set(error, -EINVAL, "%s must be above 0, got %.15g", field->name, value);
    if (value < field->least || value > field->most)
        return error_set(error, -EINVAL, "%s must be from %.15g to %.15g, got %.15g", field->name,
                         field->least, field->most, value);
    if (value > 0 && value < TINY)
        return error_set(error, -EINVAL, "%s must be 0 or at least %g, got %g", field->name, TINY,
                         value);
    if (field->unit == UNIT_COUNT && value != floor(value))
        return error_set(error, -EINVAL, "%s must be a whole number, got %.15g", field->name,
                         value);

    *ret = value + 0.0; /* -0 is 0 */
    return 0;
}

static int decode_string(const struct field *field, const json_t *json, const char **ret,
                         struct error *error) {
    double most_bytes = field->unit != UNIT_TEXT ? LIMIT_NAME_BYTES
                        : field->most > 0        ? field->most
                                                 : INFINITY;

    if (!json_is_string(json))
        return wrong_type(field, "a string", json, error);
    if (json_string_length(json) == 0)
        return error_set(error, -EINVAL, "%s must not be empty", field->name);
    if ((double)json_string_length(json) > most_bytes)
        return error_set(error, -E2BIG, "%s is %zu bytes long; the limit is %.0f", field->name,
                         json_string_length(json), most_bytes);

    *ret = json_string_value(json);
    return 0;
}

static int decode_names(const struct field *field, json_t *json, json_t **ret,
                        struct error *error) {
    if (!json_is_array(json))
        return wrong_type(field, "an array of names", json, error);
    if ((double)json_array_size(json) > field->most)
        return error_set(error, -E2BIG, "%s has %zu names; the limit is %g", field->name,
                         json_array_size(json), field->most);

    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *name;
        int r = decode_string(field, json_array_get(json, i), &name, error);
        if (r < 0)
            return error_prefix(error, r, "item %zu of ", i + 1);
    }
    *ret = json;
    return 0;
}

static int decode_curve(const struct field *field, const json_t *json, double *watts,
                        struct error *error) {
    if (!json_is_array(json))
        return wrong_type(field, "an array of watts", json, error);
    if (json_array_size(json) != POWER_KNOTS)
        return error_set(error, -EINVAL, "%s needs %d values, from idle to full load; got %zu",
                         field->name, POWER_KNOTS, json_array_size(json));

    for (size_t i = 0; i < POWER_KNOTS; i++) {
        int r = decode_figure(field, json_array_get(json, i), &watts[i], error);
        if (r < 0)
            return error_prefix(error, r, "item %zu of ", i + 1);
    }
    if (watts[POWER_KNOTS - 1] < watts[0])
        return error_set(error, -EINVAL, "%s must run from idle to full load, but it falls",
                         field->name);
    return 0;
}

int field_decode(const struct field *field, json_t *json, void *target, struct error *error) {
    if (json_is_null(json))
        return 0;

    switch (field->unit) {
    case UNIT_NAME:
    case UNIT_WORD:
    case UNIT_TEXT:
        return decode_string(field, json, target, error);
    case UNIT_FLAG:
        if (!json_is_boolean(json))
            return wrong_type(field, "true or false", json, error);
        *(bool *)target = json_is_true(json);
        return 0;
    case UNIT_JSON:
        *(json_t **)target = json;
        return 0;
    case UNIT_NAMES:
        return decode_names(field, json, target, error);
    case UNIT_CURVE:
        return decode_curve(field, json, target, error);
    default:
        return decode_figure(field, json, target, error);
    }
}

static int decode_member(const char *name, json_t *json, const struct binding *bindings,
                         size_t n_bindings, struct error *error) {
    for (size_t i = 0; i < n_bindings; i++) {
        const struct field *field = field_find(bindings[i].table, name);

        if (field)
            return field_decode(field, json, (char *)bindings[i].target + field->offset, error);
    }
    return field_unknown(error, name);
}

int fields_decode(json_t *object, const struct binding *bindings, size_t n_bindings,
                  struct error *error) {
    const char *name;
    json_t *member;

    if (object && !json_is_object(object))
        return error_set(error, -EINVAL, "expected an object, got %s", json_describe(object));

    json_object_foreach (object, name, member) {
        int r = decode_member(name, member, bindings, n_bindings, error);
        if (r < 0)
            return r;
    }
    return 0;
}

int fields_decode_row(json_t *row, struct binding binding, struct error *error) {
    json_t *item;
    size_t i;

    if (!json_is_array(row))
        return error_set(error, -EINVAL, "expected an array, got %s", json_describe(row));

    json_array_foreach (row, i, item) {
        const struct field *field = &binding.table[i];

        if (!field->name)
            return error_set(error, -EINVAL, "expected at most %zu items", i);

        int r = field_decode(field, item, (char *)binding.target + field->offset, error);
        if (r < 0)
            return r;
    }
    return 0;
}

int field_choose(const char *name, const char *word, const char *const *choices, size_t n_choices,
                 struct error *error) {
    CLEANUP(buffer_done) struct buffer list = {0};

    for (size_t i = 0; i < n_choices; i++)
        if (choices[i] && strcmp(choices[i], word) == 0)
            return (int)i;

    for (size_t i = 0; i < n_choices; i++)
        if (choices[i])
            buffer_printf(&list, "%s%s", list.length > 0 ? ", " : "", choices[i]);
    return error_set(error, -EINVAL, "%s must be one of %s; got \"%s\"", name, buffer_string(&list),
                     word);
}

void fields_encode(struct writer *writer, const struct field *table, const void *source) {
    FIELDS_FOREACH (field, table) {
        const double *figures = field_figures(field, source);

        if (field->unit != UNIT_CURVE || !known(figures[0])) {
            writer_number(writer, field->name, figures[0]);
            continue;
        }
        writer_begin_array(writer, field->name);
        for (size_t i = 0; i < POWER_KNOTS; i++)
            writer_number(writer, NULL, figures[i]);
        writer_end_array(writer);
    }
}

void fields_fill_json(json_t *object, const struct field *table, const void *source) {
    FIELDS_FOREACH (field, table) {
        double value = *field_figures(field, source);

        if (known(value) && !json_member(object, field->name))
            json_put_figure(object, field->name, value);
    }
}
