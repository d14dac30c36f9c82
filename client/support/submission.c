#include "client/support/submission.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/wire/records.h"

bool submission_has_field(const char *name) {
    return field_find(submission_fields, name) != NULL;
}

void submission_offer_text(json_t *record, const char *name, const char *text) {
    if (text && *text && !json_member(record, name))
        json_put(record, name, json_string_nocheck(text));
}

static int check_value(const char *name, json_t *value, struct error *error) {
    json_auto_t *alone = must(json_pack("{sO}", name, value));
    struct submission ignored;

    if (json_is_string(value) && !text_is_utf8(json_string_value(value)))
        return error_set(error, -EINVAL, "%s is not UTF-8", name);
    return FIELDS_DECODE(alone, error, {submission_fields, &ignored});
}

int submission_drop_invalid(json_t *record, struct error *error) {
    struct error later;
    int result = 0;

    FIELDS_FOREACH (field, submission_fields) {
        json_t *value = json_member(record, field->name);

        if (value && check_value(field->name, value, result ? &later : error) < 0) {
            json_object_del(record, field->name);
            result = -EINVAL;
        }
    }
    return result;
}
